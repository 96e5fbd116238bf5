#include "graph/trace_search.hpp"

#include <fmt/core.h>

#include "graph/search.hpp"
#include "graph/show.hpp"
#include "graph/traces.hpp"
#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/text.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

constexpr int kMostRootsTried = 100;

std::string in_quotes(std::string_view text) {
  return '"' + replaced(replaced(std::string(text), "\\", "\\\\"), "\"", "\\\"") + '"';
}

// What an actor derived is seldom a root, and there is much of it. So it must be named exactly.
std::string query_for_roots(const Graph& graph, const std::string& text) {
  const auto exact = documents_meant_by(graph, text, {});
  std::string words = text;
  if (exact.contains(text)) {
    words = "target:" + in_quotes(text);
  } else if (const auto value = value_meant_by(text)) {
    words = in_quotes(value->key);
  } else {
    search::parse_query(text);  // So that a fault is placed in what was typed.
  }
  std::string query = fmt::format("({}) AND (dtype:target OR NOT actor:*)", words);
  for (const std::string& id : exact)
    query += fmt::format(" OR _id:{0} OR (dtype:target target:{0})", in_quotes(id));
  return query;
}

}  // namespace

Listing find_traces(const Env& env, const Graph& graph, const std::string& text, const TraceFilter& filter,
                    const Paging& paging) {
  if (text.empty()) return list_traces(env, filter, paging);
  if (!filter.root_id.empty()) throw Invalid("name a root or search for roots, not both");
  check_trace_state(filter.state);
  // Such a root is in no index: it is transient, deleted or retracted.
  if (is_utf8(text) && !fetch_document(env.store, text) &&
      !read_trace_page(env, {.root_id = text}, {.limit = 1}).records.empty())
    return list_traces(env, {text, filter.state}, paging);

  const DocumentFilter roots{.query = query_for_roots(graph, text)};
  // A cursor is that of the search before a root, and that of its traces.
  std::string_view cursors = paging.after;
  std::string before(take_until(cursors, '~'));
  std::string within(cursors);
  Listing listing;
  for (int tried = 0; tried < kMostRootsTried && listing.items.size() < paging.limit; ++tried) {
    Listing root = search_documents(graph, roots, {.after = before, .limit = 1}).listing;
    Listing own;
    if (!root.items.empty()) {
      own = list_traces(env, {text_at(root.items.front().get_object(), "id"), filter.state},
                        {within, paging.limit - listing.items.size(), paging.since});
    }
    std::ranges::move(own.items, std::back_inserter(listing.items));
    within = std::move(own.next);
    if (!within.empty()) continue;
    if (root.next.empty()) return listing;
    before = std::move(root.next);
  }
  listing.next = before + '~' + within;
  return listing;
}

}  // namespace starflow
