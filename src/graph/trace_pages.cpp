#include "graph/trace_pages.hpp"

#include <array>

#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/text.hpp"
#include "pipeline/traces/status.hpp"

namespace starflow {
namespace {

constexpr std::array kUnendedLists = {kRunningTraces, kSteeredTraces};
// No cursor of a store has this character, or is this text.
constexpr char kBetweenCursors = '~';
constexpr std::string_view kExhausted = "end";

// A trace is on the list of its end only once that is stored, which no server may have been there to do.
void store_all_ends(const Env& env, std::optional<Millis> since) {
  for (const std::string_view list : kUnendedLists) {
    const Query unended{
        .table = Table::traces, .list = std::string(list), .from = since, .limit = kPageRecords};
    for_each_page(env.store, unended, [&](const std::vector<Record>& records) {
      auto statuses = read_statuses(env, trace_ids_in(records));
      return store_ends(env, statuses), true;
    });
  }
}

Millis start_of(const Record& trace) { return integer_at(trace.body, "at"); }

// Nothing if a list has changed under it.
std::optional<Page> merge_unended(const Env& env, const Query& all) {
  std::string_view cursors = all.after;
  std::array queries{all, all};
  std::array<Page, 2> pages;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    queries.at(i).list = kUnendedLists.at(i);
    queries.at(i).after = take_until(cursors, kBetweenCursors);
    if (queries.at(i).after != kExhausted) pages.at(i) = env.store.list(queries.at(i));
  }
  Page merged;
  std::array<std::size_t, 2> taken{};
  const auto is_used_up = [&](std::size_t i) { return taken.at(i) == pages.at(i).records.size(); };
  const auto needs_more = [&](std::size_t i) { return is_used_up(i) && !pages.at(i).next.empty(); };
  while (merged.records.size() < all.limit && !needs_more(0) && !needs_more(1) &&
         !(is_used_up(0) && is_used_up(1))) {
    const bool second = is_used_up(0) || (!is_used_up(1) && start_of(pages[1].records[taken[1]]) >
                                                                start_of(pages[0].records[taken[0]]));
    const std::size_t i = second ? 1 : 0;
    merged.records.push_back(pages.at(i).records[taken.at(i)++]);
  }
  std::array<std::string, 2> next;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    next.at(i) = is_used_up(i) ? pages.at(i).next : queries.at(i).after;
    if (!is_used_up(i) && taken.at(i) > 0) {
      // Only the store can make the cursor for the middle of a page.
      queries.at(i).limit = taken.at(i);
      const Page again = env.store.list(queries.at(i));
      if (again.records.empty() || again.records.back().id != pages.at(i).records[taken.at(i) - 1].id)
        return std::nullopt;
      next.at(i) = again.next;
    }
    if (next.at(i).empty() && (is_used_up(i) || taken.at(i) > 0)) next.at(i) = kExhausted;
  }
  if (next[0] != kExhausted || next[1] != kExhausted) merged.next = next[0] + kBetweenCursors + next[1];
  return merged;
}

}  // namespace

void check_trace_state(std::string_view state) {
  if (!state.empty() && std::ranges::count(kTraceStateNames, state) == 0)
    throw Invalid("state is one of: " + join(kTraceStateNames));
}

Page read_trace_page(const Env& env, const TraceFilter& filter, const Paging& paging) {
  check_trace_state(filter.state);
  Query query{.table = Table::traces,
              .link = filter.root_id,
              .from = paging.since,
              .newest_first = true,
              .after = paging.after,
              .limit = paging.limit};
  if (filter.state.empty() || !filter.root_id.empty()) return env.store.list(query);
  // A shorter page is less likely to change, and one of a single trace needs no second reading.
  for (; filter.state == state_name(TraceState::running); query.limit = (query.limit + 1) / 2) {
    if (auto page = merge_unended(env, query)) return std::move(*page);
  }
  if (paging.after.empty()) store_all_ends(env, paging.since);
  query.list = filter.state;
  return env.store.list(query);
}

std::vector<std::string> trace_ids_in(const std::vector<Record>& records) {
  return map_to(records, [](const Record& trace) { return text_at(trace.body, "id"); });
}

}  // namespace starflow
