// The one way in, for documents from outside and from local actors alike: write, announce, dispatch.
#pragma once

#include <span>
#include <vector>

#include "pipeline/ingest/outcome.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// Call inside a transaction. Each item ends stored, a duplicate, delivered, retracted or a dead letter.
std::vector<Outcome> ingest(const Env& env, std::span<const Item> items);

}  // namespace starflow
