#include "service/import_trace.hpp"

#include "pipeline/traces/status.hpp"

namespace starflow {
namespace {

constexpr Millis kFeedingLasts = 60'000;

}  // namespace

void ImportTrace::keep_running() {
  const Millis now = env_.clock.now();
  if (now < renew_at_) return;
  set(now + kFeedingLasts);
  renew_at_ = now + kFeedingLasts / 4;
}

void ImportTrace::end_feeding(bool is_whole) {
  set(is_whole ? 0 : 1);
  auto statuses = read_statuses(env_, {root_.trace_id});
  store_ends(env_, statuses);
}

void ImportTrace::set(Millis fed_until) {
  Trace fresh = Trace::starting_at(root_, origin::kImport, env_.clock.now());
  fresh.fed_until = fed_until;
  if (put_records(env_.store, Table::traces, {fresh.to_record()}).front().stored()) return;
  change_traces(env_, {root_.trace_id}, [&](Trace& trace) {
    trace.origin = origin::kImport;
    trace.fed_until = fed_until;
    return trace.end.clear(), true;
  });
}

}  // namespace starflow
