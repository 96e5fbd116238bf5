#pragma once

#include <string>
#include <vector>

#include "pipeline/records/env.hpp"

namespace starflow {

/// The lists of marks: deletes to finish, and two kinds that expire.
inline constexpr std::string_view kDeletingMarks = "deleting";
inline constexpr std::string_view kDeletedMarks = "deleted";
inline constexpr std::string_view kRequestMarks = "requests";

/// What is kept beside a document that has been updated or deleted. Others have none, which reads as blank.
struct DocumentMark {
  std::string document_id;
  std::string rev;
  /// Of what was first stored in this life. It is written before the first update.
  std::string first_hash;
  /// Each delete begins a new life, in which the id has new steps, traces and origins. Empty for the first.
  std::string life;
  /// Of the last delete: its list, its time, and the revision that it removes.
  std::string list;
  Millis deleted_at = 0;
  std::string deleted_rev;
  /// Until that delete is done, in case the store refuses it.
  std::string earlier_hash;
  std::string earlier_life;

  /// Whether what was recorded in `earlier` is about a document that has been deleted since.
  bool outlives(std::string_view earlier) const { return !life.empty() && life != earlier; }
  Record to_record() const;
  static DocumentMark from_record(Record record);
};

/// One for each document.
std::vector<DocumentMark> load_marks(const Env& env, const std::vector<std::string>& document_ids);

}  // namespace starflow
