// The record of a trace. It is written before the trace's steps, and its counts are sums over those.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "pipeline/records/operation.hpp"

namespace starflow {

namespace origin {
inline constexpr std::string_view kDocument = "document";
inline constexpr std::string_view kUpdate = "update";
inline constexpr std::string_view kTarget = "target";
inline constexpr std::string_view kFiring = "firing";
inline constexpr std::string_view kImport = "import";
inline constexpr std::string_view kRerun = "rerun";
}  // namespace origin

/// The lists of the traces whose end is not stored: those that were cancelled or continued, and the others.
inline constexpr std::string_view kSteeredTraces = "steered";
inline constexpr std::string_view kRunningTraces = "running";

struct Trace {
  /// Empty for a trace that has no record.
  std::string id;
  std::string rev;
  std::string root_id;
  std::string origin;
  Millis started = 0;
  /// When its root was last added or imported again, if what it had done may not have stood by then.
  Millis asked_again = 0;
  /// The retractions that have taken it back since.
  Marking void_by;
  /// Those it started with, for display.
  Budgets budgets;
  /// Its record was made for an output, and not for its root.
  bool rootless = false;
  /// By id, until it ends. It runs while any of them is unwritten, and anyone can write them from here.
  Document first_steps;

  /// While an import or a rerun feeds it: it runs until then, and has failed if that time passes.
  Millis fed_until = 0;

  /// Set by `continue`. They override any lineage's.
  Document raised;
  bool cancelled = false;
  /// How often it was continued. It runs while a step is held under an earlier epoch.
  std::int64_t epoch = 0;

  /// The state in which it ended, which holds while its steps count no more entries than they did then.
  std::string end;
  std::int64_t entries_at_end = 0;

  /// An explicit request runs its actors, whatever others have run.
  bool is_request() const { return origin == origin::kTarget || origin == origin::kFiring; }
  Millis asked_at() const { return std::max(started, asked_again); }
  Budgets budgets_for(const Lineage& lineage) const { return budgets_in(raised, lineage.budgets); }
  Record to_record() const;
  static Trace from_record(Record record);
  static Trace starting_at(const Lineage& lineage, std::string_view trace_origin, Millis now);
};

/// The id of a trace's record, and the prefix of the ids of its steps and visits.
std::string trace_key(std::string_view trace_id);
Trace load_trace(const Env& env, const std::string& trace_id);
/// By compare-and-set, for those that have a record. `change` returns false to write nothing.
void change_traces(const Env& env, const std::set<std::string>& trace_ids,
                   const std::function<bool(Trace&)>& change);
/// After an entry: takes each trace off the list of its end, and keeps an earlier reading from storing one.
void relist_entered(const Env& env, const std::set<std::string>& trace_ids);

/// The records of the traces in a batch, read together.
class TraceBook {
 public:
  void want(const std::string& trace_id) { traces_.try_emplace(trace_id); }
  void load(const Env& env);
  const Trace& at(const std::string& trace_id) const { return traces_.at(trace_id); }
  /// Stores new records. Where another writer was first, theirs is the one in the book.
  void create(const Env& env, std::map<std::string, Trace> traces);

 private:
  std::map<std::string, Trace> traces_;
};

std::int64_t count_of(const Counts& counts, std::string_view name);
/// How much of max_documents each of these accounts has used. See Lineage::account.
Counts budgets_spent(const Env& env, const std::set<std::string>& accounts);

}  // namespace starflow
