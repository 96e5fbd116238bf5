#pragma once

#include "pipeline/records/operation.hpp"

namespace starflow {

/// Its details are "add", "remove" and perhaps "note". Gives {"changed", "failed", "errors"}.
Document carry_out_tagging(const Env& env, const Operation& tagging);

}  // namespace starflow
