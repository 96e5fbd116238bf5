#pragma once

#include <vector>

#include "pipeline/records/step.hpp"

namespace starflow {

Document stopped_event(const Env& env, const Step& step, std::string_view reason);

/// One that is stored already stays as it is.
void record_events(const Env& env, const std::vector<Document>& events);

}  // namespace starflow
