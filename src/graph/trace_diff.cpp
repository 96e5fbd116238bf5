#include <fmt/core.h>

#include <map>
#include <set>

#include "graph/documents.hpp"
#include "graph/shared_work.hpp"
#include "graph/traces.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/guards.hpp"
#include "model/json.hpp"
#include "pipeline/records/step.hpp"
#include "pipeline/records/visit.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

// What one trace reached and tried. Its root goes by the empty id, so that two requests line up.
struct Survey {
  struct Work {
    bool done = false;
    bool unfinished = false;
    std::vector<std::string> outputs;
  };

  Survey(const Env& env, const std::string& trace_id) : root(string_at(get_trace(env, trace_id), "root_id")) {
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
    const auto note_all = [&](const std::vector<Step>& steps) {
      for (const auto& step : steps) {
        if (step.state != StepState::shared) note(step);
      }
      return true;
    };
    for_each_step(env, steps_of_trace(trace_id), note_all);
    const auto shared = shared_work(env, load_trace(env, trace_id), false);
    const auto ids = map_to(shared->steps,
                            [](const auto& step) { return step.second.stop.empty() ? step.second.id : ""; });
    for (const auto& step : load_steps(env, ids)) {
      if (step) note(*step);
    }
  }

  void note(const Step& step) {
    Work& tried = work[step.input_id == root ? "" : step.input_id][step.actor];
    const Outputs& outputs = step.outputs;
    const bool done = step.state == StepState::done && outputs.cut == 0 && outputs.rejected == 0;
    tried.done = tried.done || done;
    tried.unfinished =
        tried.unfinished || (!done && step.reason != stop::kCycle && step.reason != stop::kFixedPoint);
    for (const auto* ids : {&outputs.emitted, &outputs.updated, &outputs.relations, &outputs.transients})
      tried.outputs.insert(tried.outputs.end(), ids->begin(), ids->end());
  }

  bool came_to(const std::string& id) const { return id.empty() || status.contains(id) || work.contains(id); }

  bool looked(const std::string& input, const std::string& actor) const {
    const auto actors = work.find(input);
    if (actors == work.end()) return false;
    const auto tried = actors->second.find(actor);
    return tried != actors->second.end() && tried->second.done && !tried->second.unfinished;
  }

  std::string root;
  std::map<std::string, std::string> status;
  // By input, then actor.
  std::map<std::string, std::map<std::string, Work>> work;
};

// All that `before` found by way of a step that `after` did not see through, or that no local step found.
std::set<std::string> not_looked_at(const Survey& before, const Survey& after) {
  std::set<std::string> found_by_steps;
  std::vector<std::string> frontier;
  for (const auto& [input, actors] : before.work) {
    for (const auto& [actor, tried] : actors) {
      std::ranges::remove_copy(tried.outputs, std::inserter(found_by_steps, found_by_steps.end()), input);
      if (after.came_to(input) && !after.looked(input, actor))
        frontier.insert(frontier.end(), tried.outputs.begin(), tried.outputs.end());
    }
  }
  for (const auto& [id, reached] : before.status) {
    if (!found_by_steps.contains(id)) frontier.push_back(id);
  }
  std::set<std::string> unseen;
  while (!frontier.empty()) {
    const std::string id = std::move(frontier.back());
    frontier.pop_back();
    const auto actors = before.work.find(id);
    if (after.came_to(id) || !unseen.insert(id).second || actors == before.work.end()) continue;
    for (const auto& [actor, tried] : actors->second)
      frontier.insert(frontier.end(), tried.outputs.begin(), tried.outputs.end());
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
  for (const auto& [id, reached] : later.status) {
    if (!earlier.status.contains(id)) {
      lists["appeared"].emplace_back(id);
    } else if (reached == visited::kChanged) {
      lists["changed"].emplace_back(id);
    }
  }
  for (const auto& [id, reached] : earlier.status) {
    if (!later.status.contains(id)) lists[unseen.contains(id) ? "not_looked_at" : "gone"].emplace_back(id);
  }
  Document diff{{"before", before}, {"after", after}};
  for (const std::string_view name : {"appeared", "changed", "gone", "not_looked_at"})
    diff[name] = std::move(lists[name]);
  return diff;
}

}  // namespace starflow
