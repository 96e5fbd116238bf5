#include "pipeline/support/support.hpp"

#include <deque>
#include <unordered_map>

#include "model/fields.hpp"
#include "model/relation.hpp"
#include "model/target.hpp"
#include "pipeline/records/origin.hpp"

namespace starflow {
namespace {

constexpr auto kStandingFields = [](auto& field, auto& standing) {
  field("s", standing.stays);
  field("h", standing.holds);
  field("b", standing.is_barred);
  field("i", standing.is_stored);
  field("r", standing.has_shelf_record);
  field("t", standing.dtype);
  field("d", standing.dataset);
  field("w", standing.went_with);
};

}  // namespace

class Support::Proof {
 public:
  explicit Proof(Support& support) : support_(support), env_(support.env_) {}

  std::vector<Standing> run(const std::vector<std::string>& ids) {
    const auto wanted = map_to(ids, [&](const std::string& id) { return &node_for(id, nullptr); });
    bool is_exhausted = false;
    while (!is_exhausted && !std::ranges::all_of(wanted, &Node::holds))
      is_exhausted = !read_next_nodes() && !read_further_origins();
    for (const Node& node : nodes_) {
      if (node.is_read && !node.was_known && (node.holds || is_exhausted))
        support_.known_.set(node.id, to_json(write_fields(node, kStandingFields)));
    }
    return map_to(wanted, [](const Node* node) { return Standing(*node); });
  }

 private:
  struct Node : Standing {
    bool was_known = false;
    bool is_read = false;
    bool is_queued = false;
    bool is_wanted = false;
    /// An origin of it needs no anchor, and one is that a user supplied it.
    bool is_anchored = false;
    bool is_supplied = false;
    std::vector<const Node*> anchors;
    std::vector<const Node*> ends;
    const Node* named = nullptr;
    std::vector<Node*> watchers;
  };

  Node& node_for(const std::string& id, Node* watcher) {
    auto place = places_.find(id);
    if (place == places_.end()) {
      Node& added = nodes_.emplace_back();
      if (const std::string known = support_.known_.get(id); !known.empty()) {
        added = read_fields(parse_object(known), Node(), kStandingFields);
        added.was_known = added.is_read = true;
      }
      added.id = id;
      place = places_.emplace(added.id, &added).first;
    }
    Node& node = *place->second;
    if (watcher == nullptr) node.is_wanted = true;
    if (watcher != nullptr && !node.was_known) node.watchers.push_back(watcher);
    if (!node.is_read && !std::exchange(node.is_queued, true)) unread_.push_back(&node);
    return node;
  }

  bool read_next_nodes() {
    std::vector<std::string> ids;
    for (; !unread_.empty() && ids.size() < kPageRecords; unread_.pop_front()) {
      Node& node = *unread_.front();
      node.is_queued = node.is_wanted || !std::ranges::all_of(node.watchers, &Node::holds);
      if (node.is_queued) ids.push_back(node.id);
    }
    for_each_located(env_, ids, [&](const std::vector<Whereabouts>& places) {
      std::vector<const Document*> documents;
      for (const Whereabouts& place : places) {
        if (take(place)) documents.push_back(place.document());
      }
      for (OriginOf& first : first_origins(env_, documents)) add(half_read_.emplace_back(std::move(first)));
      for (const Whereabouts& place : places) update(*places_.at(place.id()));
    });
    return !ids.empty();
  }

  // Whether its origins matter.
  bool take(const Whereabouts& place) {
    Node& node = *places_.at(place.id());
    const Document* document = place.document();
    node.is_read = true;
    node.is_stored = place.stored.has_value();
    node.has_shelf_record = !place.shelved.rev.empty();
    node.went_with = place.shelved.went_with;
    node.is_barred = support_.in_force_.has_any(place.shelved.bars) ||
                     (support_.assumed_ != nullptr && support_.assumed_->barred.contains(node.id));
    node.is_anchored = document == nullptr;
    if (document == nullptr) return false;
    node.dtype = dtype_of(*document);
    node.dataset = dataset_of(*document);
    if (node.is_barred) return false;
    for (const std::string& id : ends_needed_by(*document)) {
      if (id != node.id) node.ends.push_back(&node_for(id, &node));
    }
    if (const std::string_view id = is_target(*document) ? text(*document, "target") : ""; could_be_id(id))
      node.named = &node_for(std::string(id), &node);
    // It has been stored anew while it was being moved.
    if (const Origin told = Origin::told_by(place.shelved.document);
        place.stored && !place.shelved.document.empty() && !told.is_same_step(Origin::told_by(*document)))
      add({node.id, {}, told});
    return true;
  }

  void add(const OriginOf& of) {
    Node& node = *places_.at(of.document_id);
    const Origin& origin = of.origin;
    if (support_.in_force_.has_any(origin.void_by) ||
        (support_.assumed_ != nullptr && support_.assumed_->void_origins.contains(of.to_record().id)))
      return;
    node.is_supplied = node.is_supplied || origin.input.empty();
    node.is_anchored = node.is_anchored || !could_be_id(origin.anchor);
    if (!node.is_anchored) node.anchors.push_back(&node_for(origin.anchor, &node));
  }

  bool read_further_origins() {
    std::erase_if(half_read_, [&](const OriginOf& first) { return places_.at(first.document_id)->stays; });
    const auto firsts = std::exchange(half_read_, {});
    for_each_further_origin(env_, firsts, [&](const OriginOf& further) { add(further); });
    for (const OriginOf& first : firsts) update(*places_.at(first.document_id));
    return !firsts.empty();
  }

  static void update(Node& changed) {
    std::vector<Node*> due = changed.watchers;
    for (due.push_back(&changed); !due.empty();) {
      Node& node = *due.back();
      due.pop_back();
      if (!node.is_read || node.is_barred || node.holds) continue;
      const auto will_do = [&](const Node* end) {
        return node.is_supplied ? end->is_read && !end->is_barred : end->stays;
      };
      const bool stays =
          node.stays || (std::ranges::all_of(node.ends, will_do) &&
                         (node.is_anchored || std::ranges::any_of(node.anchors, &Node::holds)));
      node.holds = stays && (node.named == nullptr || node.named->stays);
      if (std::exchange(node.stays, stays) != stays || node.holds)
        due.insert(due.end(), node.watchers.begin(), node.watchers.end());
    }
  }

  Support& support_;
  const Env& env_;
  std::deque<Node> nodes_;
  std::unordered_map<std::string_view, Node*> places_;
  std::deque<Node*> unread_;
  /// The first origins of those whose others have not been read.
  std::vector<OriginOf> half_read_;
};

std::vector<Standing> Support::judge(const std::vector<std::string>& ids) { return Proof(*this).run(ids); }

std::vector<std::string> ends_needed_by(const Document& document) {
  if (!is_relation(document)) return {};
  std::vector<std::string> ends{std::string(source_of(document))};
  if (const auto targets = targets_of(document); targets.size() == 1) ends.emplace_back(targets.front());
  std::erase_if(ends, [](const std::string& id) { return !could_be_id(id); });
  return ends;
}

void for_each_dependent(const Env& env, const std::vector<std::string>& ids,
                        const std::function<void(std::string_view)>& visit) {
  const auto naming = [&](std::string_view member) {
    return [&visit, member](const std::vector<Record>& records) {
      for (const Record& record : records) visit(string_at(record.body, member));
    };
  };
  // The graph first. What comes back meanwhile is missed, but whoever clears its record looks at it again.
  for (const By by : {By::parent, By::link})
    env.store.find(Table::documents, by, ids,
                   [&](const auto& found) { std::ranges::for_each(found, visit); });
  for (const By by : {By::parent, By::link}) for_each_found(env.store, Table::shelf, by, ids, naming("id"));
  for_each_found(env.store, Table::origins, By::parent, ids, naming("output"));
}

}  // namespace starflow
