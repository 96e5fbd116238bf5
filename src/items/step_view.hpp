#pragma once

#include <string>

#include "model/lineage.hpp"
#include "model/time.hpp"

namespace starflow {

/// What an actor's outputs and events take from their step, which must outlive it.
struct StepView {
  const std::string& id;
  const std::string& actor;
  const std::string& input_id;
  const std::string& anchor;
  const Lineage& lineage;
  /// Differs between two attempts.
  const std::int64_t& writes;
  /// The TLP level under which its subject was imported, if that is above green.
  const std::string& marking;

  // The lineages of its outputs.
  Lineage after_emit() const;
  Lineage after_update() const;
};

/// An event about a step. `occasion` tells it from the step's others, and makes a repeat the same event.
Document step_event(const StepView& step, std::string_view type, json::value details,
                    std::string_view occasion, Millis now);

}  // namespace starflow
