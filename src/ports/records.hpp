// Small conveniences over the store port.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/map_to.hpp"
#include "ports/store.hpp"

namespace starflow {

/// How often a compare-and-set is tried before the work is put off, as in an outage.
inline constexpr int kMostRounds = 200;
[[noreturn]] void throw_contended(std::string_view what);
inline constexpr std::size_t kPageRecords = 1000;

/// One result for each id. The store is not asked about an empty one.
std::vector<std::optional<Record>> get_records(Store& store, Table table,
                                               const std::vector<std::string>& ids);
std::optional<Record> get_one(Store& store, Table table, std::string id);
/// Each replaces its `rev`, or is inserted if it has none.
std::vector<Written> put_records(Store& store, Table table, const std::vector<Record>& records);
void remove_records(Store& store, Table table, const std::vector<Record>& records);
/// Whatever its revision. False if it was not there.
bool remove_one(Store& store, Table table, const std::string& id);

/// Reads, changes and writes each record that exists, until no other writer gets between. `change` returns
/// false to write nothing.
void modify(Store& store, Table table, std::vector<std::string> ids,
            const std::function<bool(Document&)>& change);

/// Calls `visit` with each page until it returns false.
void for_each_page(Store& store, Query query, const std::function<bool(std::vector<Record>&)>& visit);

void for_each_record(Store& store, Query query, const std::function<void(const Record&)>& visit);

/// Calls `visit` with the records of `ids` that exist, about kPageBytes at a time.
void for_each_stored(Store& store, Table table, std::span<const std::string> ids,
                     const std::function<void(std::vector<Record>&)>& visit);
/// The same for those that Store::find gives.
void for_each_found(Store& store, Table table, By by, std::span<const std::string> keys,
                    const std::function<void(std::vector<Record>&)>& visit);

/// A document as users see it: with its "_rev".
Document with_rev(Record record);
std::optional<Document> fetch_document(Store& store, std::string_view id);
std::string to_json_with_rev(const Document& document, std::string_view rev);

}  // namespace starflow
