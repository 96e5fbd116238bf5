#include "pipeline/events.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/hash.hpp"
#include "ports/log.hpp"

namespace starflow {

Document step_event(const Step& step, std::string_view type, json::value details, std::string_view occasion,
                    Millis now) {
  Document event(8);
  event.emplace("_id", "event:" + hash_parts({step.id, type, occasion}, 32));
  event.emplace("timestamp", now / 1000);
  event.emplace("dtype", "actorevent");
  event.emplace("actorName", step.actor);
  event.emplace("eventType", type);
  event.emplace("details", std::move(details));
  event.emplace("sourceId", step.input_id);
  event.emplace("traceId", step.lineage.trace_id);
  return event;
}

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
