#include "backends/sqlite/finding.hpp"

#include <fmt/core.h>

#include <limits>

#include "backends/sqlite/index_keys.hpp"
#include "backends/sqlite/postings.hpp"
#include "ports/keys.hpp"

namespace starflow::sqlite {
namespace {

constexpr std::size_t kIdsTogether = 2000;
constexpr auto kBeforeAll = std::numeric_limits<std::int64_t>::min();

// Each gives an id and its place in the index, from the place ?3 on. ?1 is a text and ?2 a number.
std::vector<std::string> lookups_for(Table table, By by) {
  const auto lookup = [&](std::string_view index, std::string_view where, std::string_view place = "seq") {
    return fmt::format(
        "SELECT unpacked(id), {3} FROM {0} INDEXED BY {0}_by_{1} WHERE {2} AND {3} >= ?3 ORDER BY {3}",
        table_name(table), index, where, place);
  };
  if (by == By::parent)
    return {lookup("actor", "actor = packed(?1) AND actor <> ''"),
            lookup("type", "type = packed(?1) AND type <> ''")};
  if (by == By::trace) return {lookup("trace", "trace = packed(?1) AND trace <> ''")};
  if (by == By::prefix)
    return {lookup("id", "substr(unpacked(id), 1, length(?1)) = ?1 AND key <= ?2", "key")};
  return {lookup("link", "link = packed(?1) AND link <> '' AND link_key = ?2",
                 is_in_time_order(table) ? "at" : "seq")};
}

// One page. It leaves `keys` and `place` at where the next starts.
void read_ids(Statement rows, By by, std::span<const std::string>& keys, std::int64_t& place,
              std::vector<std::string>& ids) {
  for (; !keys.empty(); keys = keys.subspan(1), place = kBeforeAll) {
    const std::string text(by == By::parent ? parent_key(keys.front()) : keys.front());
    const auto [least, number] =
        by == By::prefix ? id_keys_under(text) : std::pair(kBeforeAll, by == By::link ? link_key(text) : 0);
    for (rows.with(text, number, std::max(place, least)); rows.next_row();) {
      if (std::exchange(place, rows.integer(1)) != rows.integer(1) && ids.size() >= kIdsTogether) return;
      ids.emplace_back(rows.text(0));
    }
  }
}

// As read_ids.
void read_posted_ids(Connection& connection, By by, std::span<const std::string>& keys, std::int64_t& place,
                     std::vector<std::string>& ids) {
  auto row = connection.prepare("SELECT unpacked(id) FROM documents WHERE seq = ?");
  const PostingVisitor take = [&](std::int64_t /*key*/, std::int64_t seq) {
    place = seq;
    if (row.with(seq).next_row()) ids.emplace_back(row.text(0));
    return ids.size() < kIdsTogether;
  };
  for (; !keys.empty(); keys = keys.subspan(1), place = kBeforeAll) {
    const std::int64_t parent = posting_key(Posted::parent, keys.front());
    by == By::parent ? void(for_each_posted(connection, {parent, parent, place}, take))
                     : for_each_linked(connection, keys.front(), place, take);
    if (ids.size() >= kIdsTogether) return;
  }
}

}  // namespace

void find_ids(Database& database, Table table, By by, std::span<const std::string> keys,
              const IdVisitor& visit) {
  const auto page_through = [&](const auto& read_next) {
    std::int64_t place = kBeforeAll;
    for (auto left = keys; !left.empty();) {
      std::vector<std::string> ids;
      database.read_with_ledger([&](Connection& connection) { read_next(connection, by, left, place, ids); });
      if (!ids.empty()) visit(ids);
    }
  };
  if (table == Table::documents) return page_through(read_posted_ids);
  for (const std::string& lookup : lookups_for(table, by))
    page_through(
        [&](Connection& connection, auto&... rest) { read_ids(connection.prepare(lookup), rest...); });
}

}  // namespace starflow::sqlite
