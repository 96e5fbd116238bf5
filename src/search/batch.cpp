#include "search/batch.hpp"

#include "model/envelope.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "model/sighting.hpp"
#include "model/text.hpp"
#include "search/views.hpp"

namespace starflow::search {
namespace {

constexpr std::size_t kFollowedRecords = 5000;
// A record of first sightings is about hundreds of documents.
constexpr std::size_t kFollowedSightings = 1000;
// Each commit leaves a segment that FTS5 must merge later, and rewrites most pages of the indexes by key.
constexpr std::size_t kBulkBytes = std::size_t{12} << 20U;
constexpr int kMostBulkPages = 8;

std::size_t bytes_in_memory(const IndexedDocument& document) {
  std::size_t bytes =
      sizeof document + document.terms.size() + document.facts.size() * sizeof(Facts::value_type);
  for (const ViewRow& row : document.view_rows)
    bytes += sizeof row + row.key.size() + row.shown.size() + row.value.size();
  return bytes;
}

std::vector<ViewRow> view_rows_of(const Document& document) {
  std::vector<ViewRow> rows;
  const std::string_view dtype = dtype_of(document);
  for (std::int64_t number = 0; const View& view : views()) {
    ++number;
    if (!is_name(dtype) || !is_word_in(dtype, view.dtypes)) continue;
    for (const auto& key : view.keys(document)) {
      rows.push_back({number - 1, collated(key), view.reduce == View::Reduce::never ? "" : to_json(key),
                      std::string(view.value.empty() ? "" : text(document, view.value))});
    }
  }
  return rows;
}

}  // namespace

IndexedDocument::IndexedDocument(const Record& record) : id(record.id), key(sighting_key(id)) {
  if (record.rev.empty()) return;
  const Document& document = record.body;
  bytes = static_cast<std::int64_t>(footprint(document));
  dtype = dtype_of(document);
  dataset = dataset_of(document);
  own_last = updated_at(document).value_or(0);
  own_first = added_at(document).value_or(own_last);
  Entry entry(document);
  terms = entry.terms.text();
  is_cut = entry.is_cut();
  facts = std::move(entry.values);
  view_rows = view_rows_of(document);
  if (!is_relation(document) || !could_be_id(source_of(document))) return;
  source = source_of(document);
  // A long list of ends would repeat it.
  predicate = printable(predicate_of(document), 200);
  for (const std::string_view target : targets_of(document)) {
    if (could_be_id(target)) targets.emplace_back(target);
  }
}

Batch Batch::read(Store& store, Table table, const std::string& cursor, Size size) {
  if (table != Table::documents) return {cursor, store.changes(table, cursor, kFollowedSightings)};
  Batch batch{cursor, {.next = cursor}};
  std::size_t bytes = 0;
  int pages = 0;
  do {
    batch.changes = store.changes(table, batch.changes.next, kFollowedRecords);
    for (const Record& record : std::exchange(batch.changes.records, {}))
      bytes += bytes_in_memory(batch.documents.emplace_back(record));
  } while (size == Size::bulk && batch.changes.left > 0 && bytes < kBulkBytes && ++pages < kMostBulkPages);
  return batch;
}

}  // namespace starflow::search
