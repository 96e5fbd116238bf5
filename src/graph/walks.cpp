#include "graph/walks.hpp"

#include <unordered_map>
#include <unordered_set>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/map_to.hpp"

namespace starflow {
namespace {

constexpr std::int64_t kLeastKey = std::numeric_limits<std::int64_t>::min();

struct Reached {
  std::int64_t depth = 0;
  std::int64_t key = kLeastKey;
  std::int64_t n = 0;
  std::int64_t from = 0;
  bool precedes(const Reached& other) const {
    return std::tie(depth, key) < std::tie(other.depth, other.key);
  }
};

// A page that is being filled. A cursor is the depth and the key of the first entry that it has no room for.
class WalkPage {
 public:
  WalkPage(const Edges& edges, const WalkFilter& filter, const Paging& paging)
      : edges_(edges), filter_(filter), limit_(paging.limit) {
    if (paging.after.empty()) return;
    const auto numbers = numbers_in(paging.after, 2);
    start = {numbers[0], numbers[1]};
  }

  /// False if it is full.
  bool add(const Reached& reached) {
    if (listing.items.size() == limit_ || bytes_ >= kPageBytes)
      return listing.next = cursor_of({reached.depth, reached.key}), false;
    const auto [id, bytes] = edges_.id_of_node(reached.n);
    bytes_ += bytes;
    Document& entry = listing.items.emplace_back(Document{{"id", id}, {"depth", reached.depth}}).get_object();
    if (reached.from != 0) {
      entry["from"] = edges_.id_of_node(reached.from).first;
      entry["relations"] = edges_.between(reached.from, reached.n, filter_);
    }
    return true;
  }

  Reached start;
  Listing listing;

 private:
  const Edges& edges_;
  const WalkFilter& filter_;
  std::size_t limit_;
  std::size_t bytes_ = 0;
};

struct Surroundings {
  /// Those that the filter gives, in order.
  std::vector<Reached> given;
  bool is_whole = false;

  auto from(const Reached& start) const { return std::ranges::lower_bound(given, start, &Reached::precedes); }
  bool fills(const Reached& start, std::size_t limit) const {
    return is_whole || static_cast<std::size_t>(given.end() - from(start)) > limit;
  }
};

// Breadth first, and only as deep as it takes to have more than `limit` from `start` on.
Surroundings walk_around(const Edges& edges, std::int64_t centre, std::int64_t depth,
                         const WalkFilter& filter, const Reached& start, std::size_t limit) {
  Surroundings found;
  std::unordered_set<std::int64_t> seen{centre};
  std::vector<Reached> level{{.n = centre}};
  while (!found.fills(start, limit)) {
    const auto given_before = std::ssize(found.given);
    const std::int64_t now = level.front().depth + 1;
    for (const Reached& inner : std::exchange(level, {})) {
      edges.for_each(inner.n, filter, [&](const Neighbour& next) {
        if (!seen.insert(next.n).second) return true;
        if (seen.size() > kMostWalked) throw_walk_too_wide();
        level.push_back({now, next.key, next.n, inner.n});
        if (filter.gives(next.dtype)) found.given.push_back(level.back());
        return true;
      });
    }
    std::ranges::sort(found.given.begin() + given_before, found.given.end(), &Reached::precedes);
    found.is_whole = level.empty() || now == depth;
  }
  return found;
}

// From both ends at once, the narrower side first.
std::vector<std::int64_t> shortest_path(const Edges& edges, std::int64_t from, std::int64_t to,
                                        const WalkFilter& filter) {
  struct Side {
    WalkFilter filter;
    std::unordered_map<std::int64_t, std::int64_t> came_from;
    std::vector<std::int64_t> level;
    std::int64_t width = 0;
  };
  std::array<Side, 2> sides{Side{filter, {{from, 0}}, {from}, edges.rough_degree(from)},
                            Side{filter.reversed(), {{to, 0}}, {to}, edges.rough_degree(to)}};
  std::int64_t meeting = from == to ? from : 0;
  while (meeting == 0 && !sides[0].level.empty() && !sides[1].level.empty()) {
    const std::size_t turn = sides[1].width < sides[0].width ? 1 : 0;
    Side& side = sides.at(turn);
    for (const std::int64_t inner : std::exchange(side.level, {})) {
      edges.for_each(inner, side.filter, [&](const Neighbour& next) {
        if (side.came_from.emplace(next.n, inner).second) side.level.push_back(next.n);
        if (sides.at(1 - turn).came_from.contains(next.n)) meeting = next.n;
        if (side.came_from.size() > kMostWalked) throw_walk_too_wide();
        return meeting == 0;
      });
      if (meeting != 0) break;
    }
    side.width = side.level.size() == 1 ? edges.rough_degree(side.level.front()) : std::ssize(side.level);
  }
  std::vector<std::int64_t> path;
  for (std::int64_t n = meeting; n != 0; n = sides[0].came_from.at(n)) path.push_back(n);
  std::ranges::reverse(path);
  for (std::int64_t n = meeting; n != 0 && (n = sides[1].came_from.at(n)) != 0;) path.push_back(n);
  return path;
}

Listing answer(const Graph& graph, const WalkFilter& filter, const Paging& paging,
               const std::function<void(const Edges&, search::Recent&, WalkPage&)>& fill) {
  Listing listing;
  graph.read(paging, [&](sqlite::Connection& index, search::Recent& recent) {
    const Edges edges(index);
    WalkPage page(edges, filter, paging);
    fill(edges, recent, page);
    listing = std::move(page.listing);
  });
  add_documents(graph, listing.items, filter.any_end);
  return listing;
}

}  // namespace

Listing list_related(const Graph& graph, const std::string& id, std::int64_t depth, const WalkFilter& filter,
                     const Paging& paging) {
  if (depth < 1) throw Invalid("depth must be at least 1");
  return answer(graph, filter, paging, [&](const Edges& edges, search::Recent& recent, WalkPage& page) {
    const std::int64_t centre = edges.node_of(id);
    const auto listed = [](const std::vector<std::string>& words) {
      return json::array(words.begin(), words.end());
    };
    const std::string question =
        to_json(json::array{"related", id, depth, listed(filter.predicates), listed(filter.dtypes),
                            filter.outward, filter.inward, filter.any_end});
    if (paging.after.empty()) recent.forget(question);
    // The nearest are in order in the index, so a page of them costs the same at any hub.
    if (page.start.depth <= 1) {
      edges.for_each(
          centre, filter,
          [&](const Neighbour& next) {
            return !filter.gives(next.dtype) || page.add({1, next.key, next.n, centre});
          },
          page.start.key);
      if (!page.listing.next.empty() || depth == 1) return;
      page.start = {2};
    }
    auto around = recent.find<Surroundings>(question);
    if (!around || !around->fills(page.start, paging.limit)) {
      // Twice as far as it must, so that paging through many levels walks them a few times and no more.
      const std::size_t wanted = paging.limit + (around ? around->given.size() : 0);
      recent.keep(question, around = std::make_shared<Surroundings>(
                                walk_around(edges, centre, depth, filter, page.start, wanted)));
    }
    for (auto each = around->from(page.start); each != around->given.end() && page.add(*each); ++each) {
    }
  });
}

Listing list_path(const Graph& graph, const std::string& from, const std::string& to,
                  const WalkFilter& filter, const Paging& paging) {
  return answer(graph, filter, paging, [&](const Edges& edges, search::Recent& /*recent*/, WalkPage& page) {
    const std::int64_t first = edges.node_of(from);
    const auto path = shortest_path(edges, first, edges.node_of(to), filter);
    for (auto at = static_cast<std::size_t>(page.start.depth); at < path.size(); ++at) {
      if (!page.add({static_cast<std::int64_t>(at), 0, path[at], at == 0 ? 0 : path[at - 1]})) return;
    }
  });
}

Listing list_common(const Graph& graph, const std::vector<std::string>& ids, const WalkFilter& filter,
                    const Paging& paging) {
  constexpr std::size_t kMostCompared = 100;
  if (ids.size() < 2 || ids.size() > kMostCompared) throw Invalid("name from 2 to 100 documents");
  return answer(graph, filter, paging, [&](const Edges& edges, search::Recent& /*recent*/, WalkPage& page) {
    const auto nodes = map_to(ids, [&](const std::string& id) { return edges.node_of(id); });
    const auto degrees = map_to(nodes, [&](std::int64_t n) { return edges.rough_degree(n); });
    const auto take = [&](const Neighbour& next) {
      Document relations;
      for (std::size_t i = 0; i < ids.size(); ++i) {
        json::array found = filter.gives(next.dtype) && nodes[i] != next.n
                                ? edges.between(nodes[i], next.n, filter)
                                : json::array();
        if (found.empty()) return true;
        relations[ids[i]] = std::move(found);
      }
      return page.add({1, next.key, next.n}) &&
             (page.listing.items.back().get_object()["relations"] = std::move(relations), true);
    };
    edges.for_each(nodes[static_cast<std::size_t>(std::ranges::min_element(degrees) - degrees.begin())],
                   filter, take, page.start.key);
  });
}

}  // namespace starflow
