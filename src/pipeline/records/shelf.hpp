// The shelf holds the documents that retractions have taken out of the graph. One that is on its way in or
// out is in both places, and never in neither.
#pragma once

#include "model/envelope.hpp"
#include "model/indicator.hpp"
#include "pipeline/records/operation.hpp"

namespace starflow {

struct Shelved {
  std::string document_id;
  /// Empty if there is no such record.
  std::string rev;
  /// Empty while it is only barred.
  Document document;
  /// The revision that the move takes out of the graph. The record stays while that is stored.
  std::string stored_rev;
  /// The retractions that name it.
  Marking bars;
  /// Of the document that is its value, if a bar on that has kept it out.
  std::string value_id;
  /// The retraction that it went with, if one moved it, and when.
  std::string went_with;
  Millis went_at = 0;
  /// It came while it was barred.
  bool is_unannounced = false;

  Record to_record() const;
  static Shelved from_record(Record record);
};

std::string shelf_id(std::string_view document_id);
/// Of Keys::links, by which the shelf is asked for a value in any dataset.
std::string link_to_value(const Indicator& value);
/// One for each id.
std::vector<Shelved> load_shelved(const Env& env, const std::vector<std::string>& document_ids);

struct Whereabouts {
  std::optional<Record> stored;
  Shelved shelved;

  const std::string& id() const { return shelved.document_id; }
  bool is_retracted() const { return !stored && !shelved.document.empty(); }
  /// Null if there is none in either place.
  const Document* document() const {
    return stored ? &stored->body : is_retracted() ? &shelved.document : nullptr;
  }
};
/// One for each id.
std::vector<Whereabouts> locate(const Env& env, const std::vector<std::string>& document_ids);
/// The same in parts of bounded size.
void for_each_located(const Env& env, std::span<const std::string> document_ids,
                      const std::function<void(std::vector<Whereabouts>&)>& visit);
/// For each target: the id of the retracted document that it names by id, or of the barred one that it names
/// by value. Empty if there is none, and for null.
std::vector<std::string> retracted_subjects(const Env& env, const std::vector<const Document*>& targets);
/// Those that are on the shelf and not in the graph. Cheap if none is.
std::set<std::string> retracted_among(const Env& env, const std::set<std::string>& document_ids);

}  // namespace starflow
