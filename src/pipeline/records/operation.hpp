// What a user has asked for that takes many writes. It is stored first, with its plan, so that anyone can
// finish it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "pipeline/records/env.hpp"

namespace starflow {

namespace operation {
// Kinds.
inline constexpr std::string_view kRetract = "retract";
inline constexpr std::string_view kRestore = "restore";
inline constexpr std::string_view kRerun = "rerun";
inline constexpr std::string_view kTag = "tag";
inline constexpr std::string_view kErase = "erase";
inline constexpr std::string_view kReport = "report";
// Lists. A draft's plan is still being written, and it has no effect. One that waits does so for a trace to
// end.
inline constexpr std::string_view kDrafts = "drafts";
inline constexpr std::string_view kWorking = "working";
inline constexpr std::string_view kWaiting = "waiting";
inline constexpr std::string_view kRetractions = "retractions";
/// Of no kind: the "ids" of documents that were moved to or from the shelf, and have yet to be looked at
/// again.
inline constexpr std::string_view kMoves = "moves";
}  // namespace operation

struct Operation {
  std::string id;
  std::string rev;
  std::string kind;
  std::string list;
  /// When it was asked for, and when its present work began.
  Millis asked = 0;
  Millis began = 0;
  /// Of the API key that asked.
  std::string key_name;
  /// What the kind needs to know.
  Document details;

  static Operation asked_now(const Env& env, std::string_view kind, std::string key_name, Document details);
  Record to_record() const;
  static Operation from_record(Record record);
};

std::optional<Operation> load_operation(const Env& env, const std::string& id);
/// False once another process has finished it, or it has been undone.
bool is_still_wanted(const Env& env, const Operation& asked);
/// By compare-and-set. `change` returns false to write nothing.
void change_operation(const Env& env, const std::string& id, const std::function<bool(Operation&)>& change);

/// The ids of retractions, by which a record is void or a document is barred. An id counts only while its
/// retraction is in force, so one write restores all that it marked.
using Marking = std::set<std::string>;

/// Remembers its answers.
class InForce {
 public:
  explicit InForce(const Env& env) : env_(env) {}
  bool has(const std::string& retraction_id);
  bool has_any(const Marking& marking);

 private:
  const Env& env_;
  std::map<std::string, bool> known_;
};

}  // namespace starflow
