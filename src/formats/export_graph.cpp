#include "formats/export_graph.hpp"

#include <fmt/core.h>

#include "formats/export_columns.hpp"
#include "model/envelope.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"
#include "sql/temporary_set.hpp"

namespace starflow {
namespace {

constexpr std::size_t kLongestLabel = 80;

// An id that has to be changed gains its hash, so that two never become one.
std::string graph_id(std::string_view id) {
  const std::string shown = legible(printable(id, kMaxIdBytes));
  return shown == id ? shown : fmt::format("{}#{}", shown, hash_parts({id}, 16));
}

std::string node_label(const Document& document) {
  for (const std::string_view name : {"record", "ip", "url", "name", "title", "target", "content"}) {
    if (!text(document, name).empty()) return printable(text(document, name), kLongestLabel);
  }
  return printable(id_of(document), kLongestLabel);
}

class GraphWalk {
 public:
  GraphWalk(std::shared_ptr<GraphNotation> notation, bool adds_ends)
      : notation_(std::move(notation)), adds_ends_(adds_ends) {}

  void write_node(const Document& document, std::string& out) {
    if (!is_edge(document) && written_.insert(id_of(document)))
      notation_->node(graph_id(id_of(document)), node_label(document), &document, out);
  }

  void write_edges(const Document& relation, std::string& out) {
    if (!is_edge(relation)) return;
    const std::string_view source = source_of(relation);
    const auto targets = targets_of(relation);
    // For a long list, to repeat the relation on each edge would take the square of its size.
    const Document brief{{"_id", id_of(relation)},
                         {"dtype", "relation"},
                         {"dataset", printable(dataset_of(relation))},
                         {"predicate", printable(predicate_of(relation))}};
    for (std::size_t i = 0; i < targets.size(); ++i) {
      if (!has_end(source, out) || !has_end(targets[i], out)) continue;
      const std::string id = graph_id(id_of(relation)) + (i == 0 ? "" : fmt::format("#{}", i));
      notation_->edge({id, graph_id(source), graph_id(targets[i])}, i == 0 ? relation : brief, out);
    }
  }

 private:
  bool has_end(std::string_view id, std::string& out) {
    if (!adds_ends_) return written_.contains(id);
    if (written_.insert(id)) notation_->node(graph_id(id), printable(id, kLongestLabel), nullptr, out);
    return true;
  }

  std::shared_ptr<GraphNotation> notation_;
  bool adds_ends_;
  TemporarySet written_;
};

}  // namespace

bool is_edge(const Document& document) {
  return is_relation(document) && !source_of(document).empty() && !targets_of(document).empty();
}

DocumentFilter edge_filter(DocumentFilter filter) {
  filter.dtypes = {"relation"};
  filter.query.reset();
  return filter;
}

std::vector<ExportPass> graph_passes(const DocumentFilter& filter, std::shared_ptr<GraphNotation> notation,
                                     std::string_view ending) {
  const auto walk = std::make_shared<GraphWalk>(
      std::move(notation),
      !filter.query && (filter.dtypes.empty() || std::ranges::count(filter.dtypes, "relation") > 0));
  return {{filter, [walk](const Document& document, std::string& out) { walk->write_node(document, out); }},
          {edge_filter(filter),
           [walk](const Document& document, std::string& out) { walk->write_edges(document, out); },
           [ending](std::string& out) { out += ending; }}};
}

}  // namespace starflow
