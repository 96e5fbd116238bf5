#pragma once

#include "items/dead_letter.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

void store_dead_letters(const Env& env, std::vector<DeadLetter> letters);

}  // namespace starflow
