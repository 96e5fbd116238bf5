// The record of a trace. Its state and counts are not in it: they are sums over its steps.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "pipeline/env.hpp"

namespace starflow {

namespace origin {
inline constexpr std::string_view kDocument = "document";
inline constexpr std::string_view kUpdate = "update";
inline constexpr std::string_view kTarget = "target";
inline constexpr std::string_view kFiring = "firing";
}  // namespace origin

/// Whether a trace of this origin is an explicit request, which runs its actors whatever others have run.
bool is_request(std::string_view trace_origin);

struct Trace {
  std::string id;
  std::string root_id;
  std::string origin;
  Millis started = 0;
  /// Those it started with, for display.
  Budgets budgets;
  /// Set by `continue`. They override any lineage's.
  Document raised;
  bool cancelled = false;
  /// A `continue` has not yet reopened all that it will.
  bool resuming = false;
  /// It has been cancelled or has used up max_documents, so others cannot count on it to finish shared work.
  bool cut_short = false;

  Budgets budgets_for(const Lineage& lineage) const { return budgets_in(raised, lineage.budgets); }
  Document to_json() const;
  static Trace from_json(const Document& body);
};

/// The id of a trace's record, and the prefix of the ids of its steps and reaches.
std::string trace_key(std::string_view trace_id);

/// The records of the traces in a batch, read together.
class TraceBook {
 public:
  void want(const std::string& trace_id) { traces_.try_emplace(trace_id); }
  void load(const Env& env);
  /// For a trace with no record yet: a blank one, with an empty id.
  const Trace& at(const std::string& trace_id) const { return traces_.at(trace_id); }
  std::vector<std::string> ids() const;

  /// Notes a trace that has no record, for `create_missing`.
  void introduce(const Lineage& lineage, std::string_view trace_origin, Millis now);
  /// Call once the first steps are written: a record with no steps would read as a complete trace.
  void create_missing(const Env& env);

 private:
  std::map<std::string, Trace> traces_;
  std::vector<Record> missing_;
};

/// False if there is no such trace.
bool modify_trace(const Env& env, std::string_view trace_id, const std::function<void(Trace&)>& change);

std::int64_t count_of(const Counts& counts, std::string_view name);

}  // namespace starflow
