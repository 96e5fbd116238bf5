#pragma once

#include "starflow/actor.hpp"

namespace starflow {

/// What a step is about: the stored document that a target names, or else the input.
inline const Document& subject_of(const Context& step) {
  return step.document() != nullptr ? *step.document() : step.input();
}

}  // namespace starflow
