#include "search/node.hpp"

#include <sqlite3.h>

#include "model/json.hpp"

namespace starflow::search {

Node Node::find(sqlite::Connection& index, std::int64_t key, std::string_view id) {
  auto row = index.prepare(
      "SELECT n, id, bytes, dtype, dataset, own_first, own_last, first_at, first_record, first_by, later "
      "FROM nodes "
      "WHERE key = ?1 AND (id = ?2 OR id = '' OR ?2 = '')");
  if (!row.with(key, id).next_row()) return {.key = key, .id = std::string(id)};
  const auto text = [&](int column) { return std::string(row.text(column)); };
  return {row.integer(0), key,     text(1), row.integer(2), text(3), text(4), row.integer(5), row.integer(6),
          row.integer(7), text(8), text(9), text(10)};
}

void Node::save(sqlite::Connection& index) {
  const Millis first_seen = first_at > 0 ? first_at : sightings().first();
  index
      .prepare(
          n == 0
              ? "INSERT OR IGNORE INTO nodes VALUES(nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, "
                "?12, ?13)"
              : "UPDATE OR IGNORE nodes SET id = ?3, bytes = ?4, dtype = ?5, dataset = ?6, first_seen = ?7, "
                "own_first = ?8, "
                "own_last = ?9, first_at = ?10, first_record = ?11, first_by = ?12, later = ?13 WHERE n = ?1")
      .with(n, key, id, bytes, dtype, dataset, first_seen, own_first, own_last, first_at, first_record,
            first_by, later)
      .run();
  if (n == 0) n = sqlite3_last_insert_rowid(index.handle());
}

Sightings Node::sightings() const {
  return {first_at, first_by.empty() ? json::array() : parse_json(first_by).as_array(),
          later.empty() ? Document() : parse_object(later), own_first, own_last};
}

}  // namespace starflow::search
