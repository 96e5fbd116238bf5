#include "graph/search.hpp"

#include <limits>

#include "graph/documents.hpp"
#include "model/envelope.hpp"
#include "model/json.hpp"
#include "ports/records.hpp"
#include "search/entry.hpp"
#include "search/matching.hpp"
#include "search/node.hpp"

namespace starflow {
namespace {

using search::Clause;

// Up to this many are sorted. More are met soon enough by going through all documents in order.
constexpr std::int64_t kMostSortedMatches = 10'000;

struct Ranked {
  std::int64_t first_seen = 0;
  std::int64_t key = 0;
  std::int64_t n = 0;
  bool precedes(const Ranked& other) const {
    return std::tie(first_seen, key) > std::tie(other.first_seen, other.key);
  }
};

struct Matches {
  bool has(std::int64_t n) const {
    return n < static_cast<std::int64_t>(set.size()) && set[static_cast<std::size_t>(n)];
  }

  search::NodeSet set;
  std::int64_t total = 0;
  std::vector<Ranked> sorted;
};

// An id may hold any mark of the query language.
Clause clause_meant_by(const Graph& graph, const std::string& query, search::Dialect dialect) {
  if (dialect != search::Dialect::starflow || !fetch_document(graph.store(), query))
    return search::parse_query(query, dialect);
  Clause by_id{.kind = Clause::Kind::id, .text = query};
  try {
    return Clause::joined(Clause::Kind::any_of, {by_id, search::parse_query(query)});
  } catch (const search::BadQuery&) {
    return by_id;
  }
}

class Search {
 public:
  Search(const Graph& graph, const DocumentFilter& filter, search::Dialect dialect) {
    std::vector<Clause> parts;
    if (filter.query) parts.push_back(clause_meant_by(graph, *filter.query, dialect));
    const auto exactly = [](std::string_view field, const std::string& value) {
      return Clause::term(field, search::exact_term(value));
    };
    if (!filter.dataset.empty()) parts.push_back(exactly(search::fields::kExactDataset, filter.dataset));
    if (!filter.dtypes.empty()) {
      parts.push_back(
          Clause::joined(Clause::Kind::any_of, map_to(filter.dtypes, [&](const std::string& dtype) {
                           return exactly(search::fields::kExactDtype, dtype);
                         })));
    }
    if (filter.seen_since)
      parts.push_back(
          Clause::between(search::fields::kLastSeen, search::Bound{{*filter.seen_since / 1000}}, {}));
    clause_ = Clause::joined(Clause::Kind::all_of, std::move(parts));
    question_ = to_json(json::array{"search", filter.query.value_or(""), as_utf8(filter.dataset),
                                    json::array(filter.dtypes.begin(), filter.dtypes.end()),
                                    filter.seen_since.value_or(0) / 1000, static_cast<int>(dialect)});
  }

  // A further page goes on in what the first found, if that is still at hand.
  std::shared_ptr<const Matches> matches(sqlite::Connection& index, search::Recent& recent, bool goes_on,
                                         bool in_order) const {
    if (auto known = goes_on ? recent.find<Matches>(question_) : nullptr) return known;
    auto found = std::make_shared<Matches>(Matches{search::find_matches(index, clause_)});
    found->total = static_cast<std::int64_t>(found->set.count());
    if (!in_order) return found;
    auto row = index.prepare("SELECT first_seen, key FROM nodes WHERE n = ?");
    for (auto n = found->set.find_first(); found->total <= kMostSortedMatches && n != search::NodeSet::npos;
         n = found->set.find_next(n)) {
      if (row.with(static_cast<std::int64_t>(n)).next_row())
        found->sorted.push_back({row.integer(0), row.integer(1), static_cast<std::int64_t>(n)});
    }
    std::ranges::sort(found->sorted, &Ranked::precedes);
    recent.keep(question_, found);
    return found;
  }

 private:
  Clause clause_;
  std::string question_;
};

// Until `visit` returns false.
void visit_in_order(sqlite::Connection& index, const Matches& matches, const Ranked& after,
                    const std::function<bool(const Ranked&)>& visit) {
  if (matches.total <= kMostSortedMatches) {
    for (auto each = std::ranges::upper_bound(matches.sorted, after, &Ranked::precedes);
         each != matches.sorted.end() && visit(*each); ++each) {
    }
    return;
  }
  auto rows = index.prepare(
      "SELECT first_seen, key, n FROM nodes INDEXED BY nodes_by_age WHERE bytes > 0 AND (first_seen, key) < "
      "(?, ?) "
      "ORDER BY first_seen DESC, key DESC");
  for (rows.with(after.first_seen, after.key); rows.next_row();) {
    if (matches.has(rows.integer(2)) && !visit({rows.integer(0), rows.integer(1), rows.integer(2)})) return;
  }
}

Listing matching_in_trace(const Env& env, const Graph& graph, const DocumentFilter& filter,
                          const Paging& paging) {
  const Search search(graph, filter, search::Dialect::starflow);
  Listing all = list_documents(env, filter, paging);
  std::vector<bool> kept;
  graph.read(paging, [&](sqlite::Connection& index, search::Recent& recent) {
    const auto matches = search.matches(index, recent, !paging.after.empty(), true);
    kept = map_to(all.items, [&](const json::value& document) {
      const std::string_view id = id_of(document.get_object());
      return matches->has(search::Node::find(index, sighting_key(id), id).n);
    });
  });
  Listing listing{.next = std::move(all.next)};
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (kept[i]) listing.items.push_back(std::move(all.items[i]));
  }
  return listing;
}

}  // namespace

SearchPage search_documents(const Graph& graph, const DocumentFilter& filter, const Paging& paging,
                            search::Dialect dialect) {
  const Search search(graph, filter, dialect);
  Ranked after{std::numeric_limits<std::int64_t>::max()};
  if (!paging.after.empty()) {
    const auto numbers = numbers_in(paging.after, 2);
    after = {numbers[0], numbers[1]};
  }
  SearchPage page;
  graph.read(paging, [&](sqlite::Connection& index, search::Recent& recent) {
    const auto matches = search.matches(index, recent, !paging.after.empty(), paging.limit > 0);
    page = {.total = matches->total};
    if (paging.limit == 0) return;
    Listing& listing = page.listing;
    std::size_t bytes = 0;
    Ranked last;
    auto row = index.prepare("SELECT id, bytes FROM nodes WHERE n = ? AND bytes > 0");
    visit_in_order(index, *matches, after, [&](const Ranked& match) {
      if (listing.items.size() == paging.limit || bytes >= kPageBytes)
        return listing.next = cursor_of({last.first_seen, last.key}), false;
      if (!row.with(match.n).next_row()) return true;
      listing.items.emplace_back(Document{{"id", row.text(0)}});
      bytes += static_cast<std::size_t>(row.integer(1));
      return last = match, true;
    });
  });
  add_documents(graph, page.listing.items);
  return page;
}

MatchCounts count_matches(const Graph& graph, const DocumentFilter& filter) {
  // About as many rows as are read in the time that it takes to start anew.
  constexpr std::int64_t kRowsForOneSeek = 12;
  const Search search(graph, filter, search::Dialect::starflow);
  MatchCounts counts;
  graph.read({}, [&](sqlite::Connection& index, search::Recent& recent) {
    const auto matches = search.matches(index, recent, false, false);
    counts = {.total = matches->total};
    const auto add = [](Counts& sums, std::string_view name, std::int64_t count) {
      const auto known = sums.find(name);
      (known == sums.end() ? sums[std::string(name)] : known->second) += count;
    };
    if (matches->total == index.integer("SELECT total(count) FROM totals")) {
      for (auto rows = index.prepare("SELECT dtype, dataset, count FROM totals"); rows.next_row();)
        add(counts.dtypes, rows.text(0), rows.integer(2)),
            add(counts.datasets, rows.text(1), rows.integer(2));
      return;
    }
    auto rows = index.prepare("SELECT dtype, dataset, n FROM nodes WHERE n >= ?");
    std::int64_t at = -kRowsForOneSeek;
    for (auto n = matches->set.find_first(); n != search::NodeSet::npos; n = matches->set.find_next(n)) {
      const auto wanted = static_cast<std::int64_t>(n);
      if (wanted - at >= kRowsForOneSeek) rows.with(wanted);
      while (at < wanted && rows.next_row()) at = rows.integer(2);
      if (at == wanted) add(counts.dtypes, rows.text(0), 1), add(counts.datasets, rows.text(1), 1);
    }
  });
  return counts;
}

Listing find_documents(const Env& env, const Graph& graph, const DocumentFilter& filter,
                       const Paging& paging) {
  if (!filter.query && !filter.seen_since) return list_documents(env, filter, paging);
  if (!filter.trace.empty()) return matching_in_trace(env, graph, filter, paging);
  Listing found = search_documents(graph, filter, paging).listing;
  Listing listing{.next = std::move(found.next)};
  for (auto& entry : found.items) {
    json::value& document = entry.at("document");
    if (!paging.since || updated_at(document.get_object()).value_or(0) >= *paging.since / 1000 * 1000)
      listing.items.push_back(std::move(document));
  }
  return listing;
}

}  // namespace starflow
