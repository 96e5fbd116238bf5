#pragma once

#include <string>
#include <vector>

#include "pipeline/records/env.hpp"

namespace starflow {

namespace dead {
inline constexpr std::string_view kInvalid = "invalid";
inline constexpr std::string_view kConflict = "conflict";
inline constexpr std::string_view kBudget = "budget";
inline constexpr std::string_view kUnroutable = "unroutable";
inline constexpr std::string_view kFailed = "failed";
inline constexpr std::string_view kDeleted = "deleted";
}  // namespace dead

struct DeadLetter {
  std::string reason;
  std::string message;
  /// The original. A worker's letter has no exchange: its key is the queue to put it back on.
  Message source;
  /// Only the start of the original's bytes is kept.
  bool cut = false;
  /// What tells it from other letters, if not its key and bytes.
  std::string identity;
  std::string actor;
  std::string trace_id;
  /// The step that a replay reopens.
  std::string step;

  /// The same for the same fault, so that a repeat makes no second letter.
  std::string id() const;
  Document to_json() const;
  static DeadLetter from_json(const Document& body);
};

void store_dead_letters(const Env& env, std::vector<DeadLetter> letters);

}  // namespace starflow
