// Direct writes, by HTTP or from a file. No queue would hand such work on, so it is first stored as an
// intent.
#pragma once

#include <string>
#include <vector>

#include "pipeline/ingest/outcome.hpp"
#include "pipeline/records/dead_letter.hpp"

namespace starflow {

/// The items and letters are accepted when it returns. After Unavailable it may be called again with the
/// same.
std::vector<Outcome> submit(const Env& env, std::vector<Item>& items,
                            const std::vector<DeadLetter>& letters = {});

/// The intent to ingest `items` under the operator's `bounds`.
Record intent_for(std::span<const Item> items, const Bounds& bounds, Millis now);

/// Redoes the intents from `until` or before whose process is gone, or that are old. Returns whether it has
/// left any to a process that lives.
bool redo_intents(const Env& env, Millis until);

}  // namespace starflow
