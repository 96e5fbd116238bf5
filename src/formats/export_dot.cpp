#include <fmt/core.h>

#include "formats/export_columns.hpp"
#include "formats/export_graph.hpp"
#include "model/envelope.hpp"
#include "model/hash.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

std::string dot_string(std::string_view text, bool is_label = false) {
  std::string quoted = "\"";
  for (const char letter : legible(text)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
    // Graphviz reads entities in a label.
    if (letter == '&' && is_label) quoted += "amp;";
  }
  return quoted + '"';
}

// A pale colour that is the same in every export.
std::string dot_colour(std::string_view dtype) {
  return fmt::format("{:.3f} 0.3 1", std::stoi(hash_parts({dtype}, 2), nullptr, 16) / 256.0);
}

class Dot : public GraphNotation {
 public:
  void node(std::string_view id, std::string_view label, const Document* document,
            std::string& out) override {
    out += fmt::format("  {} [label={}, ", dot_string(id), dot_string(label, true));
    if (document == nullptr) {
      out += "style=\"rounded,dashed\"];\n";
      return;
    }
    const std::string dtype = printable(dtype_of(*document));
    out += fmt::format("dtype={}, fillcolor=\"{}\"];\n", dot_string(dtype), dot_colour(dtype));
  }

  void edge(const Edge& edge, const Document& relation, std::string& out) override {
    out += fmt::format("  {} -> {} [label={}];\n", dot_string(edge.source), dot_string(edge.target),
                       dot_string(printable(predicate_of(relation)), true));
  }
};

}  // namespace

std::vector<ExportPass> dot_passes(const ExportRequest& request) {
  const DocumentFilter& filter = request.filter;
  auto passes = graph_passes(filter, std::make_shared<Dot>(), "}\n");
  passes.front().opening =
      "digraph starflow {\n  rankdir=LR;\n  node [shape=box, style=\"rounded,filled\"];\n";
  return passes;
}

}  // namespace starflow
