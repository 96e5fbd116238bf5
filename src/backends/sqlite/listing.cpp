#include "backends/sqlite/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <sstream>

#include "backends/sqlite/index_keys.hpp"
#include "backends/sqlite/packed_body.hpp"
#include "backends/sqlite/packed_text.hpp"
#include "backends/sqlite/postings.hpp"
#include "model/error.hpp"
#include "model/hash.hpp"
#include "ports/keys.hpp"

namespace starflow::sqlite {
namespace {

constexpr auto kLeast = std::numeric_limits<std::int64_t>::min();
constexpr auto kGreatest = std::numeric_limits<std::int64_t>::max();

enum class Order { seq, key, time };

Order order_of(const Query& query) {
  if (is_in_time_order(query)) return Order::time;
  return query.table == Table::documents || !query.link.empty() ? Order::seq : Order::key;
}

const std::string& type_column(const Query& query) { return query.list.empty() ? query.type : query.list; }

std::string cursor_text(const Query& query, const Position& position) {
  const auto place = fmt::format("{}_{}", position.rank, position.seq);
  return fmt::format("{}_{}", place, hash_parts({table_name(query.table), place}, 8));
}

/// The narrowest index. The planner has no statistics to find it by.
std::string_view index_key(const Query& query) {
  if (query.table == Table::documents) return "";
  if (!query.list.empty()) return "type";
  const bool linked =
      query.table == Table::steps || query.table == Table::traces || query.table == Table::history;
  if (linked && !query.link.empty()) return "link";
  if (query.table == Table::events) {
    if (!query.trace.empty()) return "trace";
    if (!query.actor.empty()) return query.type.empty() ? "actor" : "actor_and_type";
    if (!query.type.empty()) return "type";
  }
  return order_of(query) == Order::key ? "id" : "time";
}

/// Of the postings that a list of documents in stable order goes through. Zero if it takes all.
std::int64_t narrowest_posting(const Query& query) {
  if (!query.link.empty()) return posting_key(Posted::link, query.link);
  if (!query.trace.empty()) return posting_key(Posted::trace, query.trace);
  if (query.dataset.empty()) return query.dtype.empty() ? 0 : posting_key(Posted::dtype, query.dtype);
  return query.dtype.empty() ? posting_key(Posted::dataset, query.dataset)
                             : posting_key(Posted::dataset_and_dtype, query.dtype, query.dataset);
}

// Parameters: 1 to 6 the keys, 7 and 8 the range of ids, 9 and 10 of ranks, 11 the seq to pass, 12 the limit,
// 13 the link's hash, 14 and 15 the range of times.
std::string source_sql(const Query& query) {
  const auto table = table_name(query.table);
  const auto key = index_key(query);
  const std::string_view link = query.table == Table::documents ? std::string_view() : query.link;
  auto sql = key.empty() ? fmt::format("{} WHERE ", table)
                         : fmt::format("{0} INDEXED BY {0}_by_{1} WHERE ", table, key);
  const std::array<std::pair<std::string_view, std::string_view>, 6> filters = {{{"dataset", query.dataset},
                                                                                 {"dtype", query.dtype},
                                                                                 {"actor", query.actor},
                                                                                 {"type", type_column(query)},
                                                                                 {"trace", query.trace},
                                                                                 {"link", link}}};
  int parameter = 0;
  for (const auto& [column, value] : filters) {
    ++parameter;
    // The second term is what admits a partial index.
    if (!value.empty()) sql += fmt::format("{0} = packed(?{1}) AND {0} <> '' AND ", column, parameter);
  }
  if (!link.empty()) sql += "link_key = ?13 AND ";
  if (!query.prefix.empty()) sql += "unpacked(id) BETWEEN ?7 AND ?8 AND ";
  if (order_of(query) != Order::time && (query.from || query.until)) sql += "at BETWEEN ?14 AND ?15 AND ";
  return sql;
}

class PageReader {
 public:
  PageReader(Connection& connection, const Query& query)
      : connection_(connection),
        query_(query),
        source_(source_sql(query)),
        rank_(order_of(query) == Order::key ? "key" : "at"),
        from_(query.from.value_or(kLeast)),
        until_(query.until.value_or(kGreatest)) {}

  Page read(const std::optional<Position>& after) {
    if (after) passed_seq_ = after->seq;
    if (query_.table == Table::documents && query_.from) {
      scan_by_date(after);
    } else if (const auto key = query_.table == Table::documents ? narrowest_posting(query_) : 0; key != 0) {
      scan_posted({key, key, passed_seq_});
    } else if (order_of(query_) == Order::time) {
      scan_by_rank(after, from_, until_, query_.newest_first);
    } else if (order_of(query_) == Order::key) {
      const auto [least, greatest] = id_keys_under(query_.table == Table::marks ? "" : query_.prefix);
      scan_by_rank(after, least, greatest, false);
    } else {
      scan(source_ + "seq > ?11 ORDER BY seq");
    }
    return std::move(page_);
  }

 private:
  // In two scans, since SQLite would answer (at, seq) > (?, ?) by walking every record of that time.
  void scan_by_rank(const std::optional<Position>& after, std::int64_t least, std::int64_t greatest,
                    bool backward) {
    const std::string_view direction = backward ? "DESC" : "ASC";
    if (after) {
      if (least <= after->rank && after->rank <= greatest) {
        scan(fmt::format("{}{} = ?9 AND seq {} ?11 ORDER BY seq {}", source_, rank_, backward ? '<' : '>',
                         direction),
             after->rank);
      }
      if (!page_.next.empty() || after->rank == (backward ? kLeast : kGreatest)) return;
      if (backward) {
        greatest = std::min(greatest, after->rank - 1);
      } else {
        least = std::max(least, after->rank + 1);
      }
    }
    scan(fmt::format("{0}{1} BETWEEN ?9 AND ?10 ORDER BY {1} {2}, seq {2}", source_, rank_, direction), least,
         greatest);
  }

  void scan_by_date(const std::optional<Position>& after) {
    const Millis least = std::max<Millis>(from_, 1);
    PostingRange range =
        query_.newest_first ? PostingRange{until_, least, kGreatest, true} : PostingRange{least, until_};
    if (after && (range.backward ? after->rank <= range.first : after->rank >= range.first))
      range.first = after->rank, range.passed = after->seq;
    scan_posted(range);
  }

  void scan_posted(const PostingRange& range) {
    auto row = select(source_ + "seq = ?11");
    const PostingVisitor visit = [&](std::int64_t key, std::int64_t seq) {
      if (!bind(row, seq).next_row() || (key > 0 && key != row.integer(kRecordColumnCount + 1))) return true;
      return (!query_.link.empty() && !has_link(row)) || take(row);
    };
    query_.link.empty() || query_.from ? void(for_each_posted(connection_, range, visit))
                                       : for_each_linked(connection_, query_.link, range.passed, visit);
  }

  // A document's row has only the first of its links.
  bool has_link(const Statement& row) const {
    std::size_t bytes = 0;
    return unpacked(row.text(2)) == query_.link ||
           keys_of(query_.table, read_record(row, bytes).body).match(query_);
  }

  void scan(std::string_view clauses, std::int64_t least = 0, std::int64_t greatest = 0) {
    auto rows = select(clauses);
    bind(rows, passed_seq_, least, greatest);
    while (rows.next_row() && take(rows)) {
    }
  }

  // The last column is there so that the statement has all its parameters.
  Statement select(std::string_view clauses) {
    return connection_.prepare(
        fmt::format("SELECT {}, seq, {}, ?15 FROM {} LIMIT ?12", kRecordColumns, rank_, clauses));
  }

  Statement& bind(Statement& rows, std::int64_t seq, std::int64_t least = 0,
                  std::int64_t greatest = 0) const {
    const auto limit = static_cast<std::int64_t>(std::min(query_.limit, kPageBytes)) + 1;
    return rows.with(query_.dataset, query_.dtype, query_.actor, type_column(query_), query_.trace,
                     query_.link, query_.prefix, past_ids_, least, greatest, seq, limit,
                     link_key(query_.link), from_, until_);
  }

  // False if the page is full.
  bool take(const Statement& row) {
    if (page_.records.size() >= query_.limit || bytes_ >= kPageBytes)
      return page_.next = cursor_text(query_, last_), false;
    last_ = {.rank = row.integer(kRecordColumnCount + 1), .seq = row.integer(kRecordColumnCount)};
    page_.records.push_back(read_record(row, bytes_));
    return true;
  }

  Connection& connection_;
  const Query& query_;
  std::string source_;
  /// No UTF-8 text holds this byte.
  std::string past_ids_ = query_.prefix + '\xFF';
  std::string_view rank_;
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
  std::istringstream text(query.after);
  (text >> position.rank).ignore() >> position.seq;
  if (cursor_text(query, position) != query.after) throw Invalid("after is not a cursor of this list");
  return position;
}

std::vector<std::string> read_lists(Connection& connection, Table table) {
  std::vector<std::string> names;
  auto next =
      connection.prepare(fmt::format("SELECT unpacked(type) FROM {0} INDEXED BY {0}_by_type WHERE type > "
                                     "packed(?) AND type <> '' ORDER BY type LIMIT 1",
                                     table_name(table)));
  for (std::string last; next.with(last).next_row();) last = names.emplace_back(next.text(0));
  std::ranges::sort(names);
  return names;
}

Page read_page(Connection& connection, const Query& query, const std::optional<Position>& after) {
  return PageReader(connection, query).read(after);
}

}  // namespace starflow::sqlite
