#include "ports/records.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

std::vector<Written> write_all(Store& store, Table table, const std::vector<Record>& records, bool keep) {
  if (records.empty()) return {};
  std::vector<Write> writes;
  writes.reserve(records.size());
  for (const auto& record : records) writes.push_back({record.id, record.rev, keep ? &record.body : nullptr});
  auto results = store.put(table, writes);
  for (const auto& result : results) {
    if (result.status != Written::Status::refused) continue;
    if (table == Table::documents && !keep)
      throw Invalid("the store refuses to delete it: " + result.message);
    // Bookkeeping that is refused cannot be done without, so the work waits for the operator.
    throw Unavailable(fmt::format("the store refuses {} a record in {}: {}", keep ? "to write" : "to delete",
                                  table_name(table), result.message));
  }
  return results;
}

}  // namespace

void throw_contended(std::string_view what) {
  throw Unavailable(fmt::format("other writers keep changing {}", what));
}

std::vector<std::optional<Record>> get_records(Store& store, Table table,
                                               const std::vector<std::string>& ids) {
  if (ids.empty()) return {};
  if (std::ranges::none_of(ids, &std::string::empty)) return store.get(table, ids);
  std::vector<std::string> wanted = ids;
  std::erase(wanted, "");
  auto found = get_records(store, table, wanted);
  return map_to(ids, [next = found.begin()](const std::string& id) mutable {
    return id.empty() ? std::nullopt : std::move(*next++);
  });
}

std::optional<Record> get_one(Store& store, Table table, std::string id) {
  return std::move(store.get(table, std::span(&id, 1)).front());
}

std::vector<Written> put_records(Store& store, Table table, const std::vector<Record>& records) {
  return write_all(store, table, records, true);
}

void remove_records(Store& store, Table table, const std::vector<Record>& records) {
  write_all(store, table, records, false);
}

bool remove_one(Store& store, Table table, const std::string& id) {
  for (int round = 0; round < kMostRounds; ++round) {
    const auto record = get_one(store, table, id);
    if (!record) return false;
    if (write_all(store, table, {{.id = id, .rev = record->rev}}, false).front().stored()) return true;
  }
  throw_contended(table_name(table));
}

void modify(Store& store, Table table, std::vector<std::string> ids,
            const std::function<bool(Document&)>& change) {
  for (int round = 0; !ids.empty(); ++round) {
    if (round == kMostRounds) throw_contended(table_name(table));
    std::vector<Record> changed;
    for (auto& record : get_records(store, table, std::exchange(ids, {}))) {
      if (record && change(record->body)) changed.push_back(std::move(*record));
    }
    const auto results = put_records(store, table, changed);
    for (std::size_t i = 0; i < changed.size(); ++i) {
      if (!results[i].stored()) ids.push_back(changed[i].id);
    }
  }
}

void for_each_page(Store& store, Query query, const std::function<bool(std::vector<Record>&)>& visit) {
  do {
    Page page = store.list(query);
    if (page.records.empty() || !visit(page.records)) return;
    query.after = std::move(page.next);
  } while (!query.after.empty());
}

void for_each_record(Store& store, Query query, const std::function<void(const Record&)>& visit) {
  query.limit = kPageRecords;
  for_each_page(store, std::move(query), [&](const std::vector<Record>& records) {
    return std::ranges::for_each(records, visit), true;
  });
}

void for_each_stored(Store& store, Table table, std::span<const std::string> ids,
                     const std::function<void(std::vector<Record>&)>& visit) {
  while (!ids.empty()) {
    const auto part = ids.first(ids.size() <= 4 ? ids.size() : store.count_fitting(table, ids));
    ids = ids.subspan(part.size());
    std::vector<Record> records;
    for (auto& record : store.get(table, part)) {
      if (record) records.push_back(std::move(*record));
    }
    if (!records.empty()) visit(records);
  }
}

void for_each_found(Store& store, Table table, By by, std::span<const std::string> keys,
                    const std::function<void(std::vector<Record>&)>& visit) {
  store.find(table, by, keys,
             [&](const std::vector<std::string>& ids) { for_each_stored(store, table, ids, visit); });
}

Document with_rev(Record record) {
  if (is_camel_case(record.body)) record.body["rev"] = record.rev;
  record.body["_rev"] = record.rev;
  return std::move(record.body);
}

std::optional<Document> fetch_document(Store& store, std::string_view id) {
  auto record = could_be_id(id) ? get_one(store, Table::documents, std::string(id)) : std::nullopt;
  return record ? std::optional(with_rev(std::move(*record))) : std::nullopt;
}

std::string to_json_with_rev(const Document& document, std::string_view rev) {
  std::string text;
  text.reserve(1024);
  append_json(text, document);
  if (rev.empty()) return text;
  text.pop_back();
  return text.append(R"(,"_rev":")").append(rev).append("\"}");
}

}  // namespace starflow
