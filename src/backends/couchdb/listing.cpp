#include "backends/couchdb/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <charconv>
#include <limits>

#include "backends/couchdb/parts.hpp"
#include "backends/couchdb/views.hpp"
#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "ports/keys.hpp"

namespace starflow::couchdb {
namespace {

constexpr std::size_t kRowsPerRequest = 2000;
constexpr std::size_t kCheckDigits = 8;

/// The row at which a scan starts.
struct Place {
  Millis at = 0;
  std::string stored_id;
};

std::string cursor_for(Table table, const Place& place) {
  const auto text = fmt::format("{} {}", place.at, place.stored_id);
  return hash_parts({table_name(table), text}, kCheckDigits) + boost::algorithm::hex(text);
}

Place place_of_cursor(const Query& query) {
  Place place;
  const auto hex = query.after.substr(std::min(kCheckDigits, query.after.size()));
  if (hex.size() % 2 == 0 && hex.find_first_not_of("0123456789ABCDEF") == std::string::npos) {
    const auto text = boost::algorithm::unhex(hex);
    std::from_chars(text.data(), text.data() + text.size(), place.at);
    place.stored_id = text.substr(text.find(' ') + 1);
  }
  if (!is_utf8(place.stored_id) || cursor_for(query.table, place) != query.after) {
    throw Invalid("after is not a cursor of this list");
  }
  return place;
}

Place place_of_row(const Document& row) {
  const auto& key = array_at(row, "key");
  return {key.empty() || !key.back().is_int64() ? 0 : key.back().get_int64(),
          std::string(string_at(row, "id"))};
}

class Scan {
 public:
  Scan(Server& server, const Query& query)
      : server_(server),
        query_(query),
        selection_(select_view(query)),
        from_(query.from.value_or(std::numeric_limits<Millis>::min())),
        until_(query.until.value_or(std::numeric_limits<Millis>::max())) {
    if (!query.after.empty()) start_ = place_of_cursor(query);
  }

  Page read() {
    for (const auto* filter : {&query_.dataset, &query_.dtype, &query_.actor, &query_.type, &query_.trace,
                               &query_.link, &query_.list, &query_.prefix}) {
      if (!is_utf8(*filter)) return {};
    }
    while (read_some()) {
    }
    return std::move(page_);
  }

 private:
  /// Whether to go on. Rows that are no records can leave a page short.
  bool read_some() {
    auto parameters = selection_ ? view_range() : id_range();
    if (!parameters) return false;
    const std::size_t wanted =
        std::min(query_.limit - page_.records.size(), kRowsPerRequest) + 1 + spare_rows_;
    (*parameters)["limit"] = wanted;
    (*parameters)["include_docs"] = true;
    (*parameters)["attachments"] = is_own(query_.table);
    std::size_t rows = 0;
    const auto visit = [&](Row& row) {
      // The last row only says where the next page or request starts.
      const bool is_last = ++rows == wanted;
      if (page_.next.empty()) take(row, is_last);
      // Breaking off costs the connection.
      return page_.next.empty() || is_last;
    };
    if (selection_) {
      if (!read_view(server_, query_.table, selection_->view, *parameters, visit))
        throw Invalid("a filter is too long for CouchDB's max_http_request_size");
    } else {
      stream_rows(
          server_,
          {.database = server_.database(query_.table), .path = "/_all_docs", .body = to_json(*parameters)},
          visit);
    }
    // So that a run of design documents takes few requests.
    spare_rows_ = std::min(spare_rows_ * 2 + 1, kRowsPerRequest);
    return page_.next.empty() && rows == wanted;
  }

  void take(Row& row, bool is_last) {
    start_ = place_of_row(row.value);
    auto* stored = row.value["doc"].if_object();
    if (stored == nullptr || !is_record_id(query_.table, start_->stored_id)) return;
    if (is_own(query_.table)) row.bytes = std::max(row.bytes, inflated_size(*stored));
    fetch_parts(server_, query_.table, *stored);
    auto record = decode(query_.table, std::move(*stored), row.exact);
    if (!still_matches(record, start_->at)) return;
    if (page_.records.size() == query_.limit || bytes_ >= kPageBytes) {
      page_.next = cursor_for(query_.table, *start_);
    } else if (!is_last) {
      bytes_ += row.bytes;
      page_.records.push_back(std::move(record));
    }
  }

  // CouchDB reads a row's document after the index, and it may have changed between the two.
  bool still_matches(const Record& record, Millis at) const {
    const Keys keys = keys_of(query_.table, record.body);
    return keys.match(query_) && (!is_in_time_order(query_) || keys.at == at);
  }

  std::optional<Document> id_range() const {
    const auto prefix = stored_id(query_.table, query_.prefix);
    const auto first = start_ ? std::max(prefix, start_->stored_id) : prefix;
    Document range{{"start_key", first}};
    if (!is_own(query_.table)) return range;
    // Own ids are printable ASCII.
    const auto last = prefix + '\x7F';
    if (last < first) return std::nullopt;
    range["end_key"] = last;
    return range;
  }

  std::optional<Document> view_range() const {
    Document range;
    auto first = selection_->key;
    auto last = selection_->key;
    bool resumes = start_.has_value();
    if (is_in_time_order(query_)) {
      const bool backward = query_.newest_first;
      Millis low = from_;
      Millis high = until_;
      if (start_ && backward) high = std::min(high, start_->at);
      if (start_ && !backward) low = std::max(low, start_->at);
      if (low > high) return std::nullopt;
      resumes = resumes && start_->at == (backward ? high : low);
      first.emplace_back(backward ? high : low);
      last.emplace_back(backward ? low : high);
      range["descending"] = backward;
    }
    range["start_key"] = std::move(first);
    range["end_key"] = std::move(last);
    if (resumes) range["start_key_doc_id"] = start_->stored_id;
    return range;
  }

  Server& server_;
  const Query& query_;
  std::optional<Selection> selection_;
  Millis from_;
  Millis until_;
  std::optional<Place> start_;
  std::size_t spare_rows_ = 0;
  Page page_;
  std::size_t bytes_ = 0;
};

}  // namespace

// Each request finds the first row past all of the list before.
std::vector<std::string> read_lists(Server& server, Table table) {
  std::vector<std::string> names;
  for (bool found = true; std::exchange(found, false);) {
    const Document range{
        {"start_key", json::array{lists_of(table), names.empty() ? "" : names.back(), "past all times"}},
        {"end_key", json::array{lists_of(table), "\x7F"}},
        {"limit", 1}};
    read_view(server, table, {own_design(), "index"}, range, [&](Row& row) {
      names.emplace_back(array_at(row.value, "key").at(1).as_string());
      return found = true;
    });
  }
  return names;
}

Page read_page(Server& server, const Query& query) {
  if (query.limit == 0) throw Invalid("limit must be at least 1");
  return Scan(server, query).read();
}

}  // namespace starflow::couchdb
