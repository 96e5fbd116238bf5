#include <algorithm>
#include <set>

#include "graph/ancestry.hpp"
#include "graph/documents.hpp"
#include "graph/retractions.hpp"
#include "graph/traces.hpp"
#include "model/envelope.hpp"
#include "model/fields.hpp"
#include "model/json.hpp"
#include "pipeline/dispatch/claims.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/records/origin.hpp"
#include "pipeline/records/step.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostOrigins = 100;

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

// Of those whose member `key` names a document that was stored, and is no longer.
void mark_deleted(const Env& env, json::array& entries, std::string_view key) {
  const auto marks = load_marks(
      env, map_to(entries, [&](const json::value& entry) { return text_at(entry.get_object(), key); }));
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if (!marks[i].life.empty() && !get_one(env.store, Table::documents, marks[i].document_id))
      entries[i].get_object()["deleted"] = true;
  }
}

}  // namespace

Document why(const Env& env, const std::string& id) {
  const Whereabouts place = std::move(locate(env, {could_be_id(id) ? id : ""}).front());
  if (place.document() == nullptr) throw_no_document(id);
  const Document& document = *place.document();
  Chains chains = place.stored ? shortest_chains(Ancestry(env, id)) : Chains();
  mark_deleted(env, chains.listed, "root_id");
  auto origins = load_origins(env, document, kMostOrigins + 1);
  const bool more_origins = origins.size() > kMostOrigins;
  origins.resize(std::min(origins.size(), kMostOrigins));
  json::array described;
  for (const Origin& origin : origins) described.emplace_back(describe_origin(origin));
  mark_deleted(env, described, "input_id");
  Document answer{{"id", id},
                  {"chains", std::move(chains.listed)},
                  {"more_chains", chains.has_more},
                  {"origins", std::move(described)},
                  {"more_origins", more_origins},
                  {"not_run", place.stored ? actors_not_run(env, document) : json::array()}};
  if (!place.stored) answer["retracted"] = describe_retracted(env, place.shelved);
  return answer;
}

}  // namespace starflow
