// A document's history: one record for each change, written just before it.
#pragma once

#include "model/field_change.hpp"
#include "pipeline/records/operation.hpp"
#include "pipeline/records/origin.hpp"

namespace starflow {

namespace revised {
inline constexpr std::string_view kStored = "stored";
inline constexpr std::string_view kUpdated = "updated";
inline constexpr std::string_view kTagged = "tagged";
inline constexpr std::string_view kRetracted = "retracted";
inline constexpr std::string_view kRestored = "restored";
/// Fields have followed a retraction, or its undoing.
inline constexpr std::string_view kReverted = "reverted";
}  // namespace revised

struct Revision {
  std::string document_id;
  std::string kind;
  Millis at = 0;
  std::vector<FieldChange> changes;
  /// The step that made it, if one did.
  Origin origin;
  /// The sources that an update from outside named.
  std::vector<std::string> sources;
  std::string key_name;
  std::string retraction;
  std::string reason;
  /// Each is a retraction's id, with a space and a `field_key` after it if it takes back that field alone.
  Marking void_by;

  bool is_void(const FieldPath& path, InForce& in_force) const;
  /// `number` counts the changes that go into the revision after `base_rev`. A repeat has the same id.
  Record to_record(std::string_view base_rev, std::size_t number = 0) const;
  static Revision from_record(const Record& record);
};

std::string field_key(std::string_view document_id, const FieldPath& path);
/// Of all the fields that it has.
std::set<std::string> field_keys(const Document& document);

/// Oldest first.
void for_each_revision(const Env& env, const std::string& document_id,
                       const std::function<void(const Revision&)>& visit, std::optional<Millis> from = {},
                       std::optional<Millis> until = {});
void forget_history(const Env& env, const std::vector<std::string>& document_ids);

/// {"id", "field", "old", "new"} for each field of these documents that has another value at `until` than it
/// had at `since`. Tags and notes are left out, and so is what `counts` refuses.
json::array changes_over_time(const Env& env, const std::vector<std::string>& document_ids, Millis since,
                              Millis until, const std::function<bool(const Revision&)>& counts = {});

}  // namespace starflow
