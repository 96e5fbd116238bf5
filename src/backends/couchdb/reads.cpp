#include "backends/couchdb/reads.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/couchdb/parts.hpp"
#include "backends/couchdb/views.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::couchdb {
namespace {

constexpr std::size_t kKeysPerRequest = 1000;

/// Asks for each distinct valid key, a bounded number at a time, and answers in the order of `keys`.
/// `ask` gives false if the request is too large.
template <class Value, class IsValid, class Ask>
std::vector<Value> look_up(std::span<const std::string> keys, IsValid is_valid, Ask ask) {
  std::map<std::string_view, std::size_t> first_place;
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < keys.size(); ++place) {
    if (first_place.emplace(keys[place], place).second && is_valid(keys[place])) places.push_back(place);
  }
  std::vector<Value> values(keys.size());
  const auto answer = [&](std::string_view key) -> Value& {
    const auto found = first_place.find(key);
    if (found == first_place.end()) throw Unavailable("CouchDB answers for a key that was not asked for");
    return values[found->second];
  };
  for (std::size_t start = 0, most = kKeysPerRequest; start < places.size();) {
    std::vector<std::string_view> some;
    for (std::size_t at = start; at < std::min(places.size(), start + most); ++at)
      some.emplace_back(keys[places[at]]);
    if (ask(some, answer)) {
      start += some.size();
    } else if (most = some.size() / 2; most == 0) {
      throw Unavailable("CouchDB's max_http_request_size is too small to ask for one record");
    }
  }
  for (std::size_t place = 0; place < keys.size(); ++place) {
    if (const auto first = first_place[keys[place]]; first != place) values[place] = values[first];
  }
  return values;
}

// CouchDB's own rule: the longest history, then the greatest hash.
auto rank_of(const Document& leaf) {
  const auto rev = string_at(leaf, "_rev");
  return std::pair(rev.find('-'), rev);
}

// Replication can leave a document with several current revisions, and _bulk_get gives them all.
Document* winning_leaf(Document& result) {
  auto* leaves = result["docs"].if_array();
  if (leaves == nullptr) throw Unavailable("CouchDB's reply holds no documents");
  Document* winner = nullptr;
  for (auto& entry : *leaves) {
    auto* outcome = entry.if_object();
    auto* leaf = outcome == nullptr ? nullptr : (*outcome)["ok"].if_object();
    if (leaf == nullptr) {
      if (outcome != nullptr && string_at(object_at(*outcome, "error"), "error") == "not_found") continue;
      throw Unavailable(fmt::format("CouchDB cannot read a document: {}", printable(to_json(entry), 300)));
    }
    if (!flag_at(*leaf, "_deleted") && (winner == nullptr || rank_of(*winner) < rank_of(*leaf)))
      winner = leaf;
  }
  return winner;
}

Counts counts_in(const Document& sums) {
  Counts counts;
  for (const auto& sum : sums) {
    if (!sum.value().is_number()) {
      throw Unavailable(
          fmt::format("CouchDB cannot sum a trace's counts: {}", printable(to_json(sums), 300)));
    }
    if (const auto count = integer_at(sums, sum.key()); count != 0) counts.emplace(sum.key(), count);
  }
  return counts;
}

}  // namespace

// _bulk_get takes a third of the time that _all_docs takes with keys.
std::vector<std::optional<Record>> read_records(Server& server, Table table,
                                                std::span<const std::string> ids) {
  const auto ask = [&](const std::vector<std::string_view>& some, const auto& answer) {
    json::array wanted;
    for (const auto id : some) wanted.emplace_back(Document{{"id", stored_id(table, id)}});
    Request request{.database = server.database(table),
                    .path = is_own(table) ? "/_bulk_get?attachments=true" : "/_bulk_get",
                    .body = to_json(Document{{"docs", std::move(wanted)}})};
    std::size_t rows = 0;
    const auto take = [&](Row& row) {
      ++rows;
      if (auto* stored = winning_leaf(row.value)) {
        fetch_parts(server, table, *stored);
        auto record = decode(table, std::move(*stored), row.exact);
        auto& slot = answer(record.id);
        slot = std::move(record);
      }
      return true;
    };
    if (!stream_rows(server, std::move(request), take, is_too_large).ok()) return false;
    if (rows != some.size()) throw Unavailable("CouchDB did not answer for every id");
    return true;
  };
  return look_up<std::optional<Record>>(
      ids, [&](std::string_view id) { return is_record_id(table, id); }, ask);
}

// Unlike _bulk_get, _all_docs answers in order, so the reply can be broken off.
std::size_t count_fitting(Server& server, Table table, std::span<const std::string> ids) {
  ids = ids.first(std::min(ids.size(), kKeysPerRequest));
  json::array keys;
  for (const auto& id : ids) keys.emplace_back(is_record_id(table, id) ? stored_id(table, id) : "_");
  std::size_t count = 0;
  std::size_t bytes = 0;
  const auto weigh = [&](const Row& row) {
    bytes += std::max(row.bytes, is_own(table) ? inflated_size(object_at(row.value, "doc")) : 0);
    return ++count, bytes < kPageBytes;
  };
  Request request{.database = server.database(table),
                  .path = "/_all_docs",
                  .body = to_json(Document{{"keys", std::move(keys)}, {"include_docs", true}})};
  if (stream_rows(server, std::move(request), weigh, is_too_large).ok()) return count;
  return ids.size() < 2 ? ids.size() : count_fitting(server, table, ids.first(ids.size() / 2));
}

std::vector<Counts> read_tallies(Server& server, std::span<const std::string> traces) {
  const auto ask = [&](const std::vector<std::string_view>& some, const auto& answer) {
    const Document parameters{{"group", true}, {"keys", json::array(some.begin(), some.end())}};
    return read_view(server, Table::steps, tally_view(), parameters, [&](Row& row) {
      answer(string_at(row.value, "key")) = counts_in(object_at(row.value, "value"));
      return true;
    });
  };
  return look_up<Counts>(traces, is_utf8, ask);
}

}  // namespace starflow::couchdb
