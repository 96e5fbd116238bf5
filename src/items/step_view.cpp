#include "items/step_view.hpp"

#include "model/hash.hpp"

namespace starflow {

Lineage StepView::after_update() const {
  Lineage way = lineage.after_update(actor, input_id);
  way.scope.tighten(marking);
  return way;
}

Lineage StepView::after_emit() const {
  Lineage way = after_update();
  ++way.depth;
  return way;
}

Document step_event(const StepView& step, std::string_view type, json::value details,
                    std::string_view occasion, Millis now) {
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

}  // namespace starflow
