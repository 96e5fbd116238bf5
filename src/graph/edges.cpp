#include "graph/edges.hpp"

#include <fmt/core.h>

#include <set>

#include "graph/documents.hpp"
#include "model/error.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"
#include "search/node.hpp"

namespace starflow {
namespace {

bool follows(const WalkFilter& filter, bool is_outward, std::string_view predicate) {
  return (is_outward ? filter.outward : filter.inward) &&
         (filter.predicates.empty() || std::ranges::count(filter.predicates, predicate) > 0);
}

}  // namespace

WalkFilter::WalkFilter(std::vector<std::string> any_predicates, std::string_view direction,
                       std::vector<std::string> any_dtypes)
    : predicates(std::move(any_predicates)),
      dtypes(std::move(any_dtypes)),
      outward(direction != "in"),
      inward(direction != "out") {
  if (outward && inward && !direction.empty() && direction != "both")
    throw Invalid(fmt::format("direction is in, out or both, not \"{}\"", printable(direction)));
  for (auto& predicate : predicates) predicate = printable(predicate_of({{"predicate", predicate}}), 200);
}

WalkFilter WalkFilter::as_typed(const std::vector<std::string>& predicates, std::string_view direction,
                                const std::vector<std::string>& dtypes) {
  auto all = listed_words(predicates);
  // A predicate may have a comma or spaces of its own.
  std::ranges::remove_copy(predicates, std::back_inserter(all), "");
  return {std::move(all), direction, listed_words(dtypes)};
}

bool WalkFilter::gives(std::string_view dtype) const {
  return dtypes.empty() || std::ranges::count(dtypes, dtype) > 0;
}

WalkFilter WalkFilter::reversed() const {
  WalkFilter other = *this;
  std::swap(other.outward, other.inward);
  return other;
}

void throw_walk_too_wide() {
  throw Invalid(fmt::format(
      "the walk comes to more than {} documents; narrow it by depth, predicate or direction", kMostWalked));
}

std::int64_t Edges::node_of(const std::string& id) const {
  const search::Node node = search::Node::find(index_, sighting_key(id), id);
  if (!node.is_stored() || node.id != id) throw_no_document(id);
  return node.n;
}

void Edges::for_each(std::int64_t n, const WalkFilter& filter,
                     const std::function<bool(const Neighbour&)>& visit, std::int64_t first_key) const {
  auto rows = index_.prepare(
      "SELECT other, other_key, outward, predicate FROM edges WHERE n = ? AND other_key >= ? ORDER BY "
      "other_key");
  auto stored = index_.prepare("SELECT dtype FROM nodes WHERE n = ? AND bytes >= ?");
  const std::int64_t least_bytes = filter.any_end ? 0 : 1;
  std::int64_t last = 0;
  for (rows.with(n, first_key); rows.next_row();) {
    const std::int64_t other = rows.integer(0);
    if ((other == n && !filter.any_end) || other == last ||
        !follows(filter, rows.integer(2) != 0, rows.text(3)))
      continue;
    last = other;
    if (stored.with(other, least_bytes).next_row() && !visit({other, rows.integer(1), stored.text(0)}))
      return;
  }
}

json::array Edges::between(std::int64_t n, std::int64_t other, const WalkFilter& filter) const {
  constexpr std::size_t kMostListed = 20;
  auto rows = index_.prepare(
      "SELECT outward, predicate FROM edges WHERE n = ?1 AND other = ?2 AND other_key = (SELECT key FROM "
      "nodes WHERE n = ?2)");
  std::set<std::pair<std::string, bool>> found;
  for (rows.with(n, other); rows.next_row();) {
    if (follows(filter, rows.integer(0) != 0, rows.text(1)))
      found.emplace(rows.text(1), rows.integer(0) != 0);
    if (found.size() > kMostListed) found.erase(std::prev(found.end()));
  }
  json::array listed;
  for (const auto& [predicate, is_outward] : found)
    listed.emplace_back(Document{{"predicate", predicate}, {"direction", is_outward ? "out" : "in"}});
  return listed;
}

std::int64_t Edges::rough_degree(std::int64_t n) const {
  auto row = index_.prepare("SELECT count(*) FROM (SELECT 1 FROM edges WHERE n = ? LIMIT 5000)");
  return row.with(n).next_row() ? row.integer(0) : 0;
}

std::pair<std::string, std::size_t> Edges::id_of_node(std::int64_t n) const {
  auto row = index_.prepare("SELECT id, bytes FROM nodes WHERE n = ?");
  if (!row.with(n).next_row()) return {};
  return {std::string(row.text(0)), static_cast<std::size_t>(row.integer(1))};
}

}  // namespace starflow
