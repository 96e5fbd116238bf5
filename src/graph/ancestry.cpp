#include "graph/ancestry.hpp"

#include "model/envelope.hpp"
#include "model/fields.hpp"
#include "model/relation.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/records/origin.hpp"

namespace starflow {
namespace {

// Past this many it follows only each document's own lineage, which leads to some root.
constexpr std::size_t kMostRelationsRead = 150'000;
constexpr std::size_t kMostAncestors = 200'000;
constexpr std::size_t kLongestDetail = 200;
// What is read for further chains, once the shortest is known.
constexpr std::size_t kMostRelationsPastRoot = 400;

Ancestry::Link link_told_by(const Document& carrier) {
  const Document& lineage = lineage_in(carrier);
  const json::array& path = array_at(lineage, "actor_path");
  Ancestry::Link link{.trace_id = printable(string_at(lineage, "trace_id"), kLongestDetail)};
  if (!path.empty() && path.back().is_string())
    link.actor = printable(path.back().get_string(), kLongestDetail);
  return link;
}

}  // namespace

Ancestry::Ancestry(const Env& env, const std::string& id) : env_(env) {
  place_of(id);
  read_new_nodes();
  for (std::size_t place = 0; place < nodes_.size(); ++place) {
    // A root explains all below it. Only for the document that was asked about do other ways matter.
    if (!nodes_[place].is_stored || (nodes_[place].is_root && place > 0)) continue;
    if (has_enough()) {
      is_partial_ = true;
      break;
    }
    read_links(place);
  }
}

bool Ancestry::has_enough() const {
  return roots_ > kMostChains || relations_past_root_ > kMostRelationsPastRoot ||
         nodes_.size() > kMostAncestors;
}

std::size_t Ancestry::place_of(std::string_view id) {
  if (const auto known = places_.find(id); known != places_.end()) return known->second;
  nodes_.push_back({.id = std::string(id)});
  return places_[nodes_.back().id] = nodes_.size() - 1;
}

void Ancestry::read_links(std::size_t place) {
  Node& node = nodes_[place];
  Query query{.link = node.id, .limit = kMostChains + 1};
  bool is_left = true;
  while (is_left && relations_ < kMostRelationsRead && !has_enough()) {
    Page page = env_.store.list(query);
    for (const Record& relation : page.records) {
      if (!could_be_id(source_of(relation.body))) continue;
      Link& link = node.links.emplace_back(link_told_by(relation.body));
      link.source = place_of(source_of(relation.body));
      link.predicate = printable(predicate_of(relation.body), kLongestDetail);
      for (const std::string_view key : {"line", "row", "part"}) {
        if (const auto* value = relation.body.if_contains(key); value != nullptr && !value->is_structured())
          link.place[key] =
              value->is_string() ? json::value(printable(value->get_string(), kLongestDetail)) : *value;
      }
    }
    relations_ += page.records.size();
    if (roots_ > 0) relations_past_root_ += page.records.size();
    read_new_nodes();
    is_left = !(query.after = std::move(page.next)).empty();
  }
  is_partial_ = is_partial_ || is_left;
  if (!node.from_parent) return;
  const std::size_t parent = place_of(node.parent_id);
  read_new_nodes();
  const auto others =
      std::ranges::stable_partition(node.links, [&](const Link& link) { return link.source == parent; });
  // With no relation from the parent, it is an external actor's output, a target's, a relation itself, or a
  // transient's.
  if (others.begin() != node.links.begin() || !(node.links.empty() || nodes_[parent].is_stored)) return;
  node.links.push_back(*node.from_parent);
  node.links.back().source = parent;
}

void Ancestry::read_new_nodes() {
  while (read_nodes_ < nodes_.size()) {
    std::vector<std::string> ids;
    for (std::size_t place = read_nodes_; place < nodes_.size(); ++place) ids.push_back(nodes_[place].id);
    if (ids.size() > 4) ids.resize(env_.store.count_fitting(Table::documents, ids));
    const auto records = get_records(env_.store, Table::documents, ids);
    const auto marks = load_marks(env_, ids);
    // For each, the record that stands in for its lineage, and that of a user's supplying it.
    std::vector<std::string> origin_ids;
    for (const DocumentMark& mark : marks) {
      for (const bool first : {true, false})
        origin_ids.push_back(Origin().to_record(mark.document_id, mark.life, first).id);
    }
    const auto origins = get_records(env_.store, Table::origins, origin_ids);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      Node& node = nodes_[read_nodes_++];
      const auto& record = records[i];
      if (!record) continue;
      node.is_stored = true;
      if (dtype_of(record->body) == "source")
        node.file_name = printable(string_at(record->body, "name"), 1000);
      if (is_target(record->body)) node.target = printable(text(record->body, "target"), 1000);
      node.parent_id = string_at(lineage_in(record->body), "parent_id").substr(0, kMaxIdBytes + 1);
      Link link = link_told_by(record->body);
      if (const auto& first = origins[2 * i]; first && !could_be_id(node.parent_id)) {
        node.parent_id = string_at(first->body, "input");
        link = {.actor = text_at(first->body, "actor"), .trace_id = text_at(first->body, "trace")};
      }
      if (could_be_id(node.parent_id) && node.parent_id != node.id) node.from_parent = std::move(link);
      node.is_root = !node.from_parent || origins[2 * i + 1];
      if (const auto& first = origins[2 * i]; first && in_force_.has_any(Origin::from_record(*first).void_by))
        node.from_parent.reset();
      if (node.is_root) ++roots_;
    }
  }
}

}  // namespace starflow
