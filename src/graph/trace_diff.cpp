#include <fmt/core.h>

#include <map>
#include <set>

#include "graph/documents.hpp"
#include "graph/traces.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/fields.hpp"
#include "pipeline/operations/trace_work.hpp"
#include "pipeline/records/revision.hpp"
#include "pipeline/records/visit.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

// What one trace reached and tried. Its root goes by the empty id, so that two requests line up.
struct Survey {
  Survey(const Env& env, const std::string& trace_id)
      : root(string_at(get_trace(env, trace_id), "root_id")), work(env, load_trace(env, trace_id)) {
    Paging paging{.limit = 1000};
    do {
      Listing page = list_reached(env, trace_id, paging);
      for (const auto& item : page.items) {
        const Document& reached = item.get_object();
        if (string_at(reached, "id") != root)
          status.emplace(string_at(reached, "id"), string_at(reached, "status"));
      }
      paging.after = std::move(page.next);
    } while (!paging.after.empty());
    if (auto of_root = work.pieces.extract(root)) work.pieces[""] = std::move(of_root.mapped());
  }

  bool came_to(const std::string& id) const {
    return id.empty() || status.contains(id) || work.pieces.contains(id);
  }

  bool looked(const std::string& input, const std::string& actor) const {
    const auto actors = work.pieces.find(input);
    return actors != work.pieces.end() && actors->second.contains(actor) &&
           actors->second.at(actor).is_complete();
  }

  // By their ends and predicate.
  std::map<std::string, json::value> relations(const Env& env) const {
    std::set<std::string> ids;
    for (const auto& [input, actors] : work.pieces) {
      for (const auto& [actor, piece] : actors) ids.insert(piece.relations.begin(), piece.relations.end());
    }
    std::map<std::string, json::value> by_ends;
    for (json::value& relation : describe_relations(env, ids)) {
      Document ends = relation.get_object();
      ends.stable_erase("id");
      for (auto& end : ends) {
        if (end.value() == json::value(root)) end.value() = "";
      }
      by_ends.emplace(to_json(ends), std::move(relation));
    }
    return by_ends;
  }

  std::string root;
  std::map<std::string, std::string> status;
  TraceWork work;
};

std::vector<std::string> outputs_of(const TraceWork::Piece& piece) {
  std::vector<std::string> all;
  for (const auto* ids : {&piece.emitted, &piece.updated, &piece.relations, &piece.transients})
    all.insert(all.end(), ids->begin(), ids->end());
  return all;
}

// All that `before` found by way of a step that `after` did not see through, or that no local step found.
std::set<std::string> not_looked_at(const Survey& before, const Survey& after) {
  std::set<std::string> found_by_steps;
  std::vector<std::string> frontier;
  for (const auto& [input, actors] : before.work.pieces) {
    for (const auto& [actor, tried] : actors) {
      const auto outputs = outputs_of(tried);
      std::ranges::remove_copy(outputs, std::inserter(found_by_steps, found_by_steps.end()), input);
      if (after.came_to(input) && !after.looked(input, actor))
        frontier.insert(frontier.end(), outputs.begin(), outputs.end());
    }
  }
  for (const auto& [id, reached] : before.status) {
    if (!found_by_steps.contains(id)) frontier.push_back(id);
  }
  std::set<std::string> unseen;
  while (!frontier.empty()) {
    const std::string id = std::move(frontier.back());
    frontier.pop_back();
    const auto actors = before.work.pieces.find(id);
    if (after.came_to(id) || !unseen.insert(id).second || actors == before.work.pieces.end()) continue;
    for (const auto& [actor, tried] : actors->second)
      std::ranges::move(outputs_of(tried), std::back_inserter(frontier));
  }
  return unseen;
}

std::string trace_before(const Env& env, const std::string& trace_id, const std::string& root_id) {
  std::string earlier;
  bool passed = false;
  for_each_page(env.store, {.table = Table::traces, .link = root_id, .newest_first = true},
                [&](const std::vector<Record>& traces) {
                  for (const auto& record : traces) {
                    const Trace trace = Trace::from_record(record);
                    if (passed && earlier.empty() && trace.is_request()) earlier = trace.id;
                    passed = passed || trace.id == trace_id;
                  }
                  return earlier.empty();
                });
  if (earlier.empty())
    throw NotFound(
        fmt::format("the trace {} is the first firing of {}, so name a second trace to compare it with",
                    trace_id, root_id));
  return earlier;
}

}  // namespace

Document diff_traces(const Env& env, std::string before, const std::string& after) {
  const Survey later(env, after);
  if (before.empty()) before = trace_before(env, after, later.root);
  const Survey earlier(env, before);
  const auto unseen = not_looked_at(earlier, later);

  std::map<std::string_view, json::array> lists;
  std::vector<std::string> in_both;
  for (const auto& [id, reached] : later.status) {
    if (earlier.status.contains(id)) in_both.push_back(id);
    if (!earlier.status.contains(id)) lists["appeared"].emplace_back(id);
  }
  lists["changes"] = changes_over_time(env, in_both, earlier.work.ended, later.work.ended);
  std::set<std::string> changed;
  for (const auto& change : lists["changes"]) changed.emplace(change.at("id").get_string());
  // What the later trace changed is listed even where no history tells the values.
  for (const std::string& id : in_both) {
    if (changed.contains(id) || later.status.at(id) == visited::kChanged) lists["changed"].emplace_back(id);
  }
  const auto relations_before = earlier.relations(env);
  const auto relations_after = later.relations(env);
  for (const auto& [ends, relation] : relations_after) {
    if (!relations_before.contains(ends)) lists["relations_appeared"].push_back(relation);
  }
  for (const auto& [ends, relation] : relations_before) {
    if (!relations_after.contains(ends) && !unseen.contains(text_at(relation.get_object(), "id")))
      lists["relations_gone"].push_back(relation);
  }
  for (const auto& [id, reached] : earlier.status) {
    if (!later.status.contains(id)) lists[unseen.contains(id) ? "not_looked_at" : "gone"].emplace_back(id);
  }
  Document diff{{"before", before}, {"after", after}};
  for (const std::string_view name :
       {"appeared", "changed", "gone", "not_looked_at", "changes", "relations_appeared", "relations_gone"})
    diff[name] = std::move(lists[name]);
  return diff;
}

}  // namespace starflow
