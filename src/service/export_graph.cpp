#include "service/export_graph.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"
#include "service/export_columns.hpp"
#include "service/id_set.hpp"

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

// In 0.9 an end may also be a reference, and the object a list of ends.
std::string_view referred_id(const json::value& end) {
  if (end.is_string()) return end.get_string();
  if (!end.is_object()) return {};
  for (const std::string_view key : {"document_id", "id", "entity_id", "external_id"}) {
    if (const auto id = string_at(end.get_object(), key); !id.empty()) return id;
  }
  return {};
}

std::string_view edge_source(const Document& relation) {
  const auto* subject = object_at(relation, "data").if_contains("subject");
  return subject == nullptr ? source_of(relation) : referred_id(*subject);
}

std::vector<std::string_view> edge_targets(const Document& relation) {
  const auto* object = object_at(relation, "data").if_contains("object");
  std::vector<std::string_view> ids{object == nullptr ? target_of(relation) : referred_id(*object)};
  for (const auto& end : array_at(object_at(relation, "data"), "object")) ids.push_back(referred_id(end));
  std::erase(ids, "");
  return ids;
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
    const std::string_view source = edge_source(relation);
    const auto targets = edge_targets(relation);
    // For a long list, to repeat the relation on each edge would take the square of its size.
    const Document brief{{"_id", id_of(relation)},
                         {"dtype", "relation"},
                         {"dataset", printable(dataset_of(relation))},
                         {"predicate", printable(text(relation, "predicate"))}};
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
  IdSet written_;
};

}  // namespace

bool is_edge(const Document& document) {
  return is_relation(document) && !edge_source(document).empty() && !edge_targets(document).empty();
}

DocumentFilter edge_filter(DocumentFilter filter) {
  filter.dtype = "relation";
  return filter;
}

std::vector<ExportPass> graph_passes(const DocumentFilter& filter, std::shared_ptr<GraphNotation> notation,
                                     std::string_view ending) {
  const auto walk =
      std::make_shared<GraphWalk>(std::move(notation), filter.dtype.empty() || filter.dtype == "relation");
  return {{filter, [walk](const Document& document, std::string& out) { walk->write_node(document, out); }},
          {edge_filter(filter),
           [walk](const Document& document, std::string& out) { walk->write_edges(document, out); },
           [ending](std::string& out) { out += ending; }}};
}

}  // namespace starflow
