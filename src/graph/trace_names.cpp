#include "graph/trace_names.hpp"

#include <fmt/core.h>

#include "graph/show.hpp"
#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/text.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow {
namespace {

constexpr std::size_t kShortestTraceStart = 4;
// The store has no index by the start of an id.
constexpr std::size_t kMostTracesSearched = 100'000;

std::string latest_trace_of(const Env& env, const std::string& root_id) {
  const Page latest =
      env.store.list({.table = Table::traces, .link = root_id, .newest_first = true, .limit = 1});
  return latest.records.empty() ? "" : text_at(latest.records.front().body, "id");
}

std::string trace_that_starts_with(const Env& env, const std::string& start) {
  if (start.size() < kShortestTraceStart) return {};
  std::vector<std::string> found;
  std::size_t searched = 0;
  for_each_page(env.store, {.table = Table::traces, .newest_first = true, .limit = kPageRecords},
                [&](const std::vector<Record>& traces) {
                  for (const Record& trace : traces) {
                    if (string_at(trace.body, "id").starts_with(start) && found.size() < 5)
                      found.push_back(text_at(trace.body, "id"));
                  }
                  return found.size() < 2 && (searched += traces.size()) < kMostTracesSearched;
                });
  if (found.size() < 2) return found.empty() ? "" : found.front();
  throw Invalid(fmt::format("the ids of several traces start with \"{}\": {}", printable(start),
                            printable(join(found), 400)));
}

}  // namespace

std::string root_meant_by(const Env& env, const Graph& graph, const std::string& name,
                          const std::string& dataset) {
  try {
    return name.empty() || !is_utf8(name) || !latest_trace_of(env, name).empty()
               ? name
               : document_meant_by(graph, name, dataset);
  } catch (const NotFound&) {
    return name;
  }
}

std::string trace_meant_by(const Env& env, const Graph& graph, const std::string& name,
                           const std::string& dataset) {
  if (name.empty() || !is_utf8(name) || get_one(env.store, Table::traces, trace_key(name))) return name;
  std::string id = latest_trace_of(env, root_meant_by(env, graph, name, dataset));
  if (id.empty()) id = trace_that_starts_with(env, name);
  return id.empty() ? name : id;
}

bool is_known_trace(const Env& env, const std::string& id) {
  const auto has_any = [&](Table table) {
    return !env.store.list({.table = table, .trace = id, .limit = 1}).records.empty();
  };
  return is_utf8(id) && (get_one(env.store, Table::traces, trace_key(id)) || has_any(Table::documents) ||
                         has_any(Table::events));
}

}  // namespace starflow
