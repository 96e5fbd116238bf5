#pragma once

#include <vector>

#include "pipeline/step.hpp"

namespace starflow {

/// An event about a step. `occasion` tells it from the step's others, and makes a repeat the same event.
Document step_event(const Step& step, std::string_view type, json::value details, std::string_view occasion,
                    Millis now);
Document stopped_event(const Env& env, const Step& step, std::string_view reason);

/// One that is stored already stays as it is.
void record_events(const Env& env, const std::vector<Document>& events);

}  // namespace starflow
