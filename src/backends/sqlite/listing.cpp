#include "backends/sqlite/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/hex.hpp>
#include <limits>
#include <sstream>

#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"

namespace starflow::sqlite {
namespace {

constexpr auto kLeast = std::numeric_limits<std::int64_t>::min();
constexpr auto kGreatest = std::numeric_limits<std::int64_t>::max();

enum class Order { seq, id, time };

Order order_of(const Query& query) {
  switch (query.table) {
    case Table::documents:
      return Order::seq;
    case Table::steps:
      return query.link.empty() ? Order::id : Order::seq;
    case Table::claims:
    case Table::reaches:
    case Table::marks:
      return Order::id;
    default:
      return Order::time;
  }
}

std::string cursor_text(const Query& query, const Position& position) {
  const auto place = fmt::format("{}_{}_{}", position.at, position.seq, boost::algorithm::hex(position.id));
  return fmt::format("{}_{}", place, hash_parts({table_name(query.table), place}, 8));
}

/// The narrowest index. The planner has no statistics to find it by.
std::string_view index_key(const Query& query) {
  const bool linked =
      query.table == Table::documents || query.table == Table::steps || query.table == Table::traces;
  if (linked && !query.link.empty()) return "link";
  if (query.table == Table::documents) {
    if (!query.trace.empty()) return "trace";
    if (!query.dataset.empty()) return "dataset";
    return query.dtype.empty() ? "" : "dtype";
  }
  if (query.table == Table::events) {
    if (!query.trace.empty()) return "trace";
    if (!query.actor.empty()) return query.type.empty() ? "actor" : "actor_and_type";
    if (!query.type.empty()) return "type";
  }
  return order_of(query) == Order::id ? "id" : "time";
}

// Parameters: 1 to 6 the keys, 7 and 8 the range of ids, 9 and 10 of times, 11 the seq to pass, 12 the limit.
std::string source_sql(const Query& query) {
  const auto table = table_name(query.table);
  const auto key = index_key(query);
  auto sql = key.empty() ? fmt::format("{} WHERE ", table)
                         : fmt::format("{0} INDEXED BY {0}_by_{1} WHERE ", table, key);
  const std::array<std::pair<std::string_view, std::string_view>, 6> filters = {{{"dataset", query.dataset},
                                                                                 {"dtype", query.dtype},
                                                                                 {"actor", query.actor},
                                                                                 {"type", query.type},
                                                                                 {"trace", query.trace},
                                                                                 {"link", query.link}}};
  int parameter = 0;
  for (const auto& [column, value] : filters) {
    ++parameter;
    // The second term is what admits a partial index.
    if (!value.empty()) sql += fmt::format("{0} = ?{1} AND {0} <> '' AND ", column, parameter);
  }
  if (key == "id" || !query.prefix.empty()) sql += "id >= ?7 AND id < ?8 AND ";
  if (order_of(query) != Order::time && (query.from || query.until)) sql += "at BETWEEN ?9 AND ?10 AND ";
  return sql;
}

// A dataset has few dtypes. This hops from each to the next in the index, and takes at most a page from each.
constexpr std::string_view kWholeDataset = R"(documents WHERE seq IN (SELECT seq FROM {} dtype IN (
    WITH RECURSIVE dtypes(name) AS (
      SELECT min(dtype) FROM documents WHERE dataset = ?1
      UNION ALL
      SELECT (SELECT min(dtype) FROM documents WHERE dataset = ?1 AND dtype > name) FROM dtypes WHERE name NOTNULL)
    SELECT name FROM dtypes) AND seq > ?11 ORDER BY seq LIMIT ?12) ORDER BY seq)";

class PageReader {
 public:
  PageReader(Connection& connection, const Query& query)
      : connection_(connection),
        query_(query),
        source_(source_sql(query)),
        first_id_(query.prefix),
        from_(query.from.value_or(kLeast)),
        until_(query.until.value_or(kGreatest)) {}

  Page read(const std::optional<Position>& after) {
    if (after) passed_seq_ = after->seq;
    if (order_of(query_) == Order::time) {
      scan_by_time(after);
    } else if (order_of(query_) == Order::id) {
      if (after) first_id_ = std::max(first_id_, after->id + '\0');
      scan(source_ + "true ORDER BY id", from_, until_);
    } else if (index_key(query_) == "dataset" && query_.dtype.empty()) {
      scan(fmt::format(kWholeDataset, source_), from_, until_);
    } else {
      scan(source_ + "seq > ?11 ORDER BY seq", from_, until_);
    }
    return std::move(page_);
  }

 private:
  // In two scans, since SQLite would answer (at, seq) > (?, ?) by walking every record of that time.
  void scan_by_time(const std::optional<Position>& after) {
    const bool backward = query_.newest_first;
    if (after) {
      if (from_ <= after->at && after->at <= until_) {
        scan(source_ + (backward ? "at = ?9 AND seq < ?11 ORDER BY seq DESC"
                                 : "at = ?9 AND seq > ?11 ORDER BY seq"),
             after->at, after->at);
      }
      if (!page_.next.empty() || after->at == (backward ? kLeast : kGreatest)) return;
      if (backward) {
        until_ = std::min(until_, after->at - 1);
      } else {
        from_ = std::max(from_, after->at + 1);
      }
    }
    scan(fmt::format("{0}at BETWEEN ?9 AND ?10 ORDER BY at {1}, seq {1}", source_, backward ? "DESC" : "ASC"),
         from_, until_);
  }

  void scan(std::string_view clauses, Millis from, Millis until) {
    // No UTF-8 text holds this byte.
    const auto past_ids = query_.prefix + '\xFF';
    const auto limit = static_cast<std::int64_t>(std::min(query_.limit, kPageBytes)) + 1;
    auto rows = connection_.prepare(fmt::format("SELECT seq, at, id, rev, body FROM {} LIMIT ?12", clauses));
    rows.with(query_.dataset, query_.dtype, query_.actor, query_.type, query_.trace, query_.link, first_id_,
              past_ids, from, until, passed_seq_, limit);
    while (rows.next_row()) {
      if (page_.records.size() >= query_.limit || bytes_ >= kPageBytes) {
        if (order_of(query_) == Order::id) last_.id = page_.records.back().id;
        page_.next = cursor_text(query_, last_);
        return;
      }
      last_ = {.at = rows.integer(1), .seq = rows.integer(0)};
      const auto body = rows.text(4);
      bytes_ += body.size();
      page_.records.push_back({std::string(rows.text(2)), std::string(rows.text(3)), parse_object(body)});
    }
  }

  Connection& connection_;
  const Query& query_;
  std::string source_;
  std::string first_id_;
  Millis from_;
  Millis until_;
  std::int64_t passed_seq_ = 0;
  Page page_;
  Position last_;
  std::size_t bytes_ = 0;
};

}  // namespace

std::optional<Position> start_of(const Query& query) {
  if (query.limit == 0) throw Invalid("limit must be at least 1");
  if (query.after.empty()) return std::nullopt;
  Position position;
  std::string hex_id;
  std::istringstream text(query.after);
  (text >> position.at).ignore() >> position.seq;
  std::getline(text.ignore(), hex_id, '_');
  if (hex_id.size() % 2 == 0 && hex_id.find_first_not_of("0123456789ABCDEF") == std::string::npos) {
    position.id = boost::algorithm::unhex(hex_id);
  }
  if (cursor_text(query, position) != query.after) throw Invalid("after is not a cursor of this list");
  return position;
}

Page read_page(Connection& connection, const Query& query, const std::optional<Position>& after) {
  return PageReader(connection, query).read(after);
}

}  // namespace starflow::sqlite
