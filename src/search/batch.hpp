// Changes of the store, made ready for the index. This needs no index, so another thread can do it.
#pragma once

#include "ports/store.hpp"
#include "search/entry.hpp"

namespace starflow::search {

struct ViewRow {
  std::int64_t view;
  std::string key;
  std::string shown;
  std::string value;
};

struct IndexedDocument {
  explicit IndexedDocument(const Record& record);

  std::string id;
  std::int64_t key;
  /// Zero if it has been deleted, and then nothing below is set.
  std::int64_t bytes = 0;
  std::string dtype;
  std::string dataset;
  Millis own_first = 0;
  Millis own_last = 0;
  std::string terms;
  bool is_cut = false;
  Facts facts;
  std::vector<ViewRow> view_rows;
  /// Of a relation.
  std::string source;
  std::vector<std::string> targets;
  std::string predicate;
};

struct Batch {
  /// One page of the store's changes, or several.
  enum class Size { page, bulk };
  static Batch read(Store& store, Table table, const std::string& cursor, Size size);

  /// Where it starts.
  std::string cursor;
  /// Its records are sightings. Documents are in `documents`.
  Changes changes;
  std::vector<IndexedDocument> documents;

  bool empty() const { return changes.records.empty() && documents.empty(); }
};

}  // namespace starflow::search
