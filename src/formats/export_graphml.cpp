#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/export_columns.hpp"
#include "formats/export_graph.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::string_view kGraphmlOpening = R"(<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="label" for="node" attr.name="label" attr.type="string"/>
<key id="missing" for="node" attr.name="missing" attr.type="boolean"/>
<key id="edgelabel" for="edge" attr.name="label" attr.type="string"/>
)";

// Ours, and those that NetworkX or Gephi would take for instructions.
constexpr auto kReservedAttributes =
    std::to_array<std::string_view>({"label", "missing", "id", "key", "self", "node_for_adding", "weight",
                                     "size", "color", "x", "y", "z", "r", "g", "b"});

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : legible(text)) {
    // A parser would turn a raw tab or line end in an attribute into a space.
    if (std::string_view("<>&\"\t\n\r").find(letter) == std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return escaped;
}

void declare_keys(Columns& columns, std::string_view element, std::string& out) {
  constexpr std::array kTypes = {"boolean", "long", "double", "string"};
  std::size_t index = 0;
  const auto& all = columns.settle();
  for (const auto& [name, kind] : all) {
    std::string shown = name;
    // "id" must not become the "_id" that is there.
    for (bool is_taken = std::ranges::count(kReservedAttributes, name) > 0; is_taken;)
      is_taken = std::ranges::count(all, shown.insert(0, "_"), &Columns::Column::name) > 0;
    out += fmt::format("<key id=\"{0}{1}\" for=\"{0}\" attr.name=\"{2}\" attr.type=\"{3}\"/>\n", element,
                       index++, xml_text(shown), kTypes.at(static_cast<std::size_t>(kind)));
  }
}

void append_data(const Columns& columns, std::string_view element, const Document& document,
                 std::string& out) {
  for (const auto& cell : columns.cells(document))
    out += fmt::format("<data key=\"{}{}\">{}</data>", element, cell.column, xml_text(cell.text));
}

struct Graphml : GraphNotation {
  void node(std::string_view id, std::string_view label, const Document* document,
            std::string& out) override {
    out += fmt::format(R"(<node id="{}"><data key="label">{}</data>)", xml_text(id), xml_text(label));
    if (document == nullptr) {
      out += R"(<data key="missing">true</data>)";
    } else {
      append_data(nodes, "node", *document, out);
    }
    out += "</node>\n";
  }

  void edge(const Edge& edge, const Document& relation, std::string& out) override {
    out += fmt::format(R"(<edge id="{}" source="{}" target="{}"><data key="edgelabel">{}</data>)",
                       xml_text(edge.id), xml_text(edge.source), xml_text(edge.target),
                       xml_text(printable(predicate_of(relation))));
    append_data(edges, "edge", relation, out);
    out += "</edge>\n";
  }

  void open(std::string& out) {
    out += kGraphmlOpening;
    declare_keys(nodes, "node", out);
    declare_keys(edges, "edge", out);
    out += "<graph edgedefault=\"directed\">\n";
  }

  Columns nodes;
  Columns edges;
};

}  // namespace

std::vector<ExportPass> graphml_passes(const ExportRequest& request) {
  const DocumentFilter& filter = request.filter;
  const auto graphml = std::make_shared<Graphml>();
  std::vector<ExportPass> passes = {{filter,
                                     [graphml](const Document& document, std::string& /*out*/) {
                                       if (!is_edge(document)) graphml->nodes.learn(document);
                                     }},
                                    {edge_filter(filter),
                                     [graphml](const Document& document, std::string& /*out*/) {
                                       if (is_edge(document)) graphml->edges.learn(document);
                                     },
                                     [graphml](std::string& out) { graphml->open(out); }}};
  for (auto& pass : graph_passes(filter, graphml, "</graph>\n</graphml>\n"))
    passes.push_back(std::move(pass));
  return passes;
}

}  // namespace starflow
