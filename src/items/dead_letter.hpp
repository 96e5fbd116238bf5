#pragma once

#include <string>

#include "ports/bus.hpp"
#include "starflow/document.hpp"

namespace starflow {

namespace dead {
inline constexpr std::string_view kInvalid = "invalid";
inline constexpr std::string_view kConflict = "conflict";
inline constexpr std::string_view kBudget = "budget";
inline constexpr std::string_view kUnroutable = "unroutable";
inline constexpr std::string_view kFailed = "failed";
inline constexpr std::string_view kDeleted = "deleted";
inline constexpr std::string_view kUnannounced = "unannounced";
}  // namespace dead

struct DeadLetter {
  std::string reason;
  std::string message;
  /// The original. A worker's letter has no exchange: its key is the queue to put it back on. An
  /// announcement is kept with its signature, and a replay sends it as it is.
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
  /// Whether a replay hands it to a queue or a step, and so cannot know how it ends.
  bool is_work() const { return !step.empty() || source.exchange.empty(); }
  Document to_json() const;
  static DeadLetter from_json(const Document& body);
};

}  // namespace starflow
