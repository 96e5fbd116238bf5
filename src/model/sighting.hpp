// When a document was seen, and from whom. Most documents come once, so their first sightings share a record
// of their batch. Only one that comes again has a record of its own.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "model/time.hpp"
#include "starflow/document.hpp"

namespace starflow {

/// Stands for a document's id in these records, and in the search index.
std::int64_t sighting_key(std::string_view document_id);
/// The names under which a document that comes from outside is counted: its first 16 sources.
json::array sources_of_sighting(const Document& document);

/// {"at", "groups": [{"by": [source], "keys": 16 hex digits for each document}]}
/// Starts the id of a retracted document on the shelf, so that its sightings can be told from a deleted
/// one's.
std::string shelf_prefix(std::int64_t key);

namespace first_sightings {
inline constexpr std::string_view kPrefix = "first-";
/// Keeps the keys for which `visit` returns true. Returns whether any is left.
bool filter(Document& record, const std::function<bool(std::int64_t key, const json::array& sources)>& visit);
/// Returns about how many bytes that adds.
std::size_t add(Document& record, std::string_view document_id, const json::array& sources);
}  // namespace first_sightings

/// {"first", "last", "stored", "by": {source: {"count", "last", "actor"}}}. "stored" is the time of what may
/// have been the document's first sighting, in a write that broke off.
namespace later_sightings {
std::string id_for(std::int64_t key);
std::int64_t key_of(std::string_view record_id);
/// `repeats_since` is when an earlier try at the same write began, or negative.
void add(Document& record, const json::array& sources, bool by_actor, Millis now, Millis repeats_since);
}  // namespace later_sightings

/// All that is known of one document's sightings.
struct Sightings {
  /// Of the first. Zero if it has no record: the document is older than sightings, or another program stored
  /// it.
  Millis first_at = 0;
  json::array first_by;
  Document later;
  /// The document's own dates, which then stand in.
  Millis own_first = 0;
  Millis own_last = 0;

  /// Zero if unknown.
  Millis first() const;
  Millis last() const;
  /// [{"source", "count", "last_seen"}], by name.
  json::array by_source(const Document& document) const;
};

}  // namespace starflow
