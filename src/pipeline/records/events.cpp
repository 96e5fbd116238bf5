#include "pipeline/records/events.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "ports/log.hpp"

namespace starflow {

Document stopped_event(const Env& env, const Step& step, std::string_view reason) {
  env.monitor.stopped(reason);
  return step_event(step, "stopped", json::string(reason), reason, env.clock.now());
}

void record_events(const Env& env, const std::vector<Document>& events) {
  if (events.empty()) return;
  std::vector<Write> writes;
  writes.reserve(events.size());
  for (const auto& event : events) writes.push_back({.id = id_of(event), .body = &event});
  for (const auto& result : env.store.put(Table::events, writes)) {
    if (result.status == Written::Status::refused)
      log::error(fmt::format("the store refuses an event: {}", result.message));
  }
}

}  // namespace starflow
