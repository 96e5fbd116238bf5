#include <algorithm>
#include <map>
#include <set>

#include "graph/documents.hpp"
#include "graph/traces.hpp"
#include "model/envelope.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "pipeline/dispatch/claims.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/records/origin.hpp"
#include "pipeline/records/step.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostChains = 100;
constexpr std::size_t kMostOrigins = 100;
constexpr std::size_t kMostVisits = 2000;
constexpr std::size_t kLongestChain = 500;

Document link_from(std::string_view source, std::string_view target, const Document& carrier,
                   std::string_view predicate) {
  const Document& lineage = lineage_in(carrier);
  const json::array& path = array_at(lineage, "actor_path");
  const auto or_null = [](std::string_view text) { return text.empty() ? json::value() : json::value(text); };
  Document link{{"source", source},
                {"target", target},
                {"predicate", or_null(predicate)},
                {"actor", path.empty() ? json::value() : path.back()},
                {"trace_id", or_null(string_at(lineage, "trace_id"))}};
  // Where in an imported file it stood.
  for (const std::string_view key : {"line", "row", "part"}) {
    if (const auto* place = carrier.if_contains(key);
        place != nullptr && is_relation(carrier) && !place->is_structured())
      link[key] = *place;
  }
  return link;
}

// Walks relations backwards, depth first. A document's own parent comes first, so one chain is always found.
class ChainSearch {
 public:
  explicit ChainSearch(const Env& env) : env_(env) {}

  void climb(const std::string& id) {
    if (chains.size() >= kMostChains || ++visits_ > kMostVisits || path_.size() >= kLongestChain) {
      more = true;
      return;
    }
    const Node& node = node_of(id);
    if (node.is_root) {
      chains.push_back({{"root_id", id}, {"links", json::array(path_.rbegin(), path_.rend())}});
      if (!node.file_name.empty()) chains.back()["file"] = node.file_name;
      // A root explains all below it. Only for the document that was asked about do other ways matter.
      if (!path_.empty()) return;
    }
    on_path_.insert(id);
    for (const auto& link : node.links) {
      const std::string source(string_at(link, "source"));
      if (on_path_.contains(source)) continue;
      path_.emplace_back(link);
      climb(source);
      path_.pop_back();
    }
    on_path_.erase(id);
  }

  std::vector<Document> chains;
  bool more = false;

 private:
  struct Node {
    bool is_root = true;
    std::string file_name;
    std::vector<Document> links;
  };

  const Node& node_of(const std::string& id) {
    const auto [place, first] = nodes_.try_emplace(id);
    Node& node = place->second;
    if (!first) return node;
    const Page relations = env_.store.list({.link = id, .limit = kMostChains});
    more = more || !relations.next.empty();
    for (const auto& relation : relations.records) {
      const Document& body = relation.body;
      if (could_be_id(source_of(body)))
        node.links.push_back(link_from(source_of(body), id, body, text(body, "predicate")));
    }
    const auto stored = get_one(env_.store, Table::documents, id);
    const std::string_view parent = stored ? string_at(lineage_in(stored->body), "parent_id") : "";
    node.is_root = !stored || !could_be_id(parent) || parent == id;
    if (stored && dtype_of(stored->body) == "source") node.file_name = string_at(stored->body, "name");
    if (node.is_root) return node;
    const auto others = std::ranges::stable_partition(
        node.links, [&](const Document& link) { return string_at(link, "source") == parent; });
    // With no relation from the parent, it is an external actor's output, a relation itself, or a
    // transient's.
    const bool linked = others.begin() != node.links.begin();
    if (!linked && (node.links.empty() || get_one(env_.store, Table::documents, std::string(parent)))) {
      node.links.insert(node.links.begin(), link_from(parent, id, stored->body, ""));
    }
    return node;
  }

  const Env& env_;
  std::map<std::string, Node> nodes_;
  std::vector<json::value> path_;
  std::set<std::string> on_path_;
  std::size_t visits_ = 0;
};

// Of the document's present life, and not those whose work another trace has done or taken on.
std::vector<Step> skipped_steps(const Env& env, const std::string& id) {
  const DocumentMark mark = load_marks(env, {id}).front();
  std::vector<Step> skipped;
  for_each_step(env, {.link = link_to_input(id)}, [&](std::vector<Step>& steps) {
    auto works = map_to(steps, [](const Step& step) { return Ownership{step.claim_id()}; });
    find_owners(env, works);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const Step* doer = works[i].doer();
      const bool is_done = doer != nullptr && (doer->state == StepState::done || doer->is_open());
      if (!is_done && !mark.outlives(steps[i].input_life)) skipped.push_back(std::move(steps[i]));
    }
    return false;
  });
  return skipped;
}

Document describe_origin(const Origin& origin) {
  Document described{{"supplied", origin.anchor.empty()}};
  for (const auto& [key, value] :
       {std::pair("input_id", &origin.input), std::pair("actor", &origin.actor),
        std::pair("trace_id", &origin.trace), std::pair("rests_on", &origin.anchor)}) {
    if (!value->empty()) described[key] = *value;
  }
  return described;
}

json::array actors_not_run(const Env& env, const Document& document) {
  const auto steps = skipped_steps(env, std::string(id_of(document)));
  json::array skipped;
  std::set<std::pair<std::string, std::string>> listed;
  for (const auto& step : steps) {
    const std::string reason = step.reason.empty() ? std::string(state_name(step.state)) : step.reason;
    if (!listed.emplace(step.actor, reason).second) continue;
    Document entry{{"actor", step.actor}, {"reason", reason}, {"trace_id", step.lineage.trace_id}};
    if (step.state == StepState::failed) entry["message"] = step.message;
    skipped.emplace_back(std::move(entry));
  }
  const auto takers = env.actors.subscribers(Topic::created, document);
  for (const auto& actor : env.actors.all()) {
    if (subscribes(actor, topic_key(Topic::created, dtype_of(document))) &&
        std::ranges::find(takers, &actor) == takers.end()) {
      skipped.emplace_back(Document{{"actor", actor.name}, {"reason", "where"}});
    }
  }
  return skipped;
}

}  // namespace

Document why(const Env& env, const std::string& id) {
  const Document document = get_document(env, id);
  ChainSearch search(env);
  search.climb(id);
  std::ranges::stable_sort(search.chains, {},
                           [](const Document& chain) { return array_at(chain, "links").size(); });
  auto origins = load_origins(env, document, kMostOrigins + 1);
  const bool more_origins = origins.size() > kMostOrigins;
  origins.resize(std::min(origins.size(), kMostOrigins));
  const auto described = map_to(origins, describe_origin);
  return {{"id", id},
          {"chains", json::array(search.chains.begin(), search.chains.end())},
          {"more_chains", search.more},
          {"origins", json::array(described.begin(), described.end())},
          {"more_origins", more_origins},
          {"not_run", actors_not_run(env, document)}};
}

}  // namespace starflow
