#include "graph/search_summary.hpp"

#include "graph/retractions.hpp"
#include "graph/show.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostSummedNames = 100;

Document largest_counts(const Counts& counts) {
  std::vector<std::pair<std::string_view, std::int64_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted,
                           [](const auto& one, const auto& other) { return one.second > other.second; });
  sorted.resize(std::min(sorted.size(), kMostSummedNames));
  Document largest;
  for (const auto& [name, count] : sorted) largest[name] = count;
  return largest;
}

}  // namespace

Document summarise_search(const Env& env, const Graph& graph, const DocumentFilter& filter) {
  const std::string text = filter.query.value_or("");
  const MatchCounts counts = count_matches(graph, filter);
  const auto exact = documents_meant_by(graph, text, filter.dataset);
  const auto retracted = retracted_meant_by(env, text, filter.dataset);
  return {{"count", counts.total},
          {"dtypes", largest_counts(counts.dtypes)},
          {"datasets", largest_counts(counts.datasets)},
          {"exact", json::array(exact.begin(), exact.end())},
          {"retracted", json::array(retracted.begin(), retracted.end())}};
}

}  // namespace starflow
