// CouchDB takes about as long to look up one key as to give ten rows in order, and has no lookup for
// prefixes.
#include "backends/couchdb/finding.hpp"

#include <algorithm>

#include "backends/couchdb/views.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "ports/keys.hpp"

namespace starflow::couchdb {
namespace {

constexpr std::size_t kKeysTogether = 500;
constexpr std::size_t kKeyBytesTogether = 50'000;
constexpr std::size_t kRowsTogether = 5000;
constexpr std::size_t kRowsForAKey = 10;

class Finder {
 public:
  Finder(Server& server, Table table, By by, const IdVisitor& visit)
      : server_(server), table_(table), by_(by), visit_(visit), selection_(select_by(table, by)) {}

  // Reads the index in order from each key on, so that a small one takes one request for any number of keys.
  // Where that passes too few of them, the rest are looked up.
  void find(std::span<const std::string> keys) {
    const bool has_lookup = by_ != By::prefix && !(by_ == By::link && is_in_time_order(table_));
    std::optional<Found> last;
    for (std::size_t limit = 0; !keys.empty();) {
      limit = last ? std::min(limit * 4, kRowsTogether)
                   : std::clamp<std::size_t>(keys.size(), 20, has_lookup ? 1000 : 100);
      const auto rows = read(range(keys, last), limit);
      give(rows, keys);
      if (rows.size() < limit) return;
      last = rows.back();
      const std::size_t before = keys.size();
      keys = {std::ranges::lower_bound(keys, key_of(*last), std::less<>()), keys.end()};
      if (keys.empty() || keys.front() == key_of(*last)) continue;
      last.reset();
      if (has_lookup && (before - keys.size()) * kRowsForAKey < limit) return look_up(keys);
    }
  }

 private:
  struct Found {
    std::string id;
    json::array key;
  };

  json::array view_key(std::string_view key) const {
    json::array whole = selection_.key;
    whole.emplace_back(key);
    return whole;
  }

  // What the row is found by.
  std::string_view key_of(const Found& row) const {
    if (by_ != By::prefix) return row.key.at(selection_.key.size()).as_string();
    const std::string_view id = std::string_view(row.id).substr(stored_id(table_, "").size());
    return id.substr(0, id.find('-') + 1);
  }

  void look_up(std::span<const std::string> keys) {
    json::array wanted;
    for (const std::string& key : keys) wanted.emplace_back(view_key(key));
    const auto rows = read({{"keys", std::move(wanted)}}, kRowsTogether);
    if (rows.size() < kRowsTogether) return give(rows, keys);
    find(keys.first(keys.size() / 2));
    find(keys.subspan(keys.size() / 2));
  }

  Document range(std::span<const std::string> keys, const std::optional<Found>& from) const {
    if (by_ == By::prefix) {
      return {{"start_key", from ? from->id : stored_id(table_, keys.front())},
              {"end_key", stored_id(table_, keys.back()) + '\x7F'}};
    }
    json::array end = view_key(keys.back());
    end.emplace_back("past all times");
    Document range{{"start_key", from ? from->key : view_key(keys.front())}, {"end_key", std::move(end)}};
    if (from) range["start_key_doc_id"] = from->id;
    return range;
  }

  std::vector<Found> read(Document parameters, std::size_t limit) {
    parameters["limit"] = limit;
    std::vector<Found> rows;
    const auto take = [&](Row& row) {
      rows.push_back({std::string(string_at(row.value, "id")), array_at(row.value, "key")});
      return true;
    };
    if (by_ == By::prefix) {
      stream_rows(server_,
                  {.database = server_.database(table_), .path = "/_all_docs", .body = to_json(parameters)},
                  take);
    } else if (!read_view(server_, table_, selection_.view, parameters, take)) {
      throw Unavailable("CouchDB's max_http_request_size is too small for a lookup");
    }
    return rows;
  }

  void give(const std::vector<Found>& rows, std::span<const std::string> keys) const {
    std::vector<std::string> ids;
    for (const Found& row : rows) {
      if (is_record_id(table_, row.id) && std::ranges::binary_search(keys, key_of(row), std::less<>()))
        ids.push_back(row.id.substr(stored_id(table_, "").size()));
    }
    if (!ids.empty()) visit_(ids);
  }

  Server& server_;
  Table table_;
  By by_;
  const IdVisitor& visit_;
  Selection selection_;
};

}  // namespace

void find_ids(Server& server, Table table, By by, std::span<const std::string> keys, const IdVisitor& visit) {
  std::vector<std::string> sorted(keys.begin(), keys.end());
  std::erase_if(sorted, [](const std::string& key) { return key.empty() || !is_utf8(key); });
  std::ranges::sort(sorted);
  Finder finder(server, table, by, visit);
  for (std::span<const std::string> left = sorted; !left.empty();) {
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < std::min(left.size(), kKeysTogether) && bytes < kKeyBytesTogether;)
      bytes += left[count++].size();
    finder.find(left.first(count));
    left = left.subspan(count);
  }
}

}  // namespace starflow::couchdb
