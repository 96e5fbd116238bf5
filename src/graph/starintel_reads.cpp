#include "graph/starintel_reads.hpp"

#include <fmt/core.h>

#include "graph/search.hpp"
#include "model/envelope.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostViewBytes = std::size_t{16} << 20U;
constexpr std::int64_t kMostSortedRows = 10'000;
// Clients ask on until a page is empty, so the last one needs a bookmark too.
constexpr std::string_view kPastTheEnd = "end";

// Newest first: dates as text, then as numbers, then none.
void sort_by_date_added(json::array& documents) {
  const auto rank = [](const json::value& document) {
    for (const std::string_view key : {"date_added", "dateAdded", "createdAt"}) {
      const auto* date = document.get_object().if_contains(key);
      if (date != nullptr && (date->is_string() || date->is_number())) return search::collated(*date);
    }
    return std::string();
  };
  std::ranges::stable_sort(documents, std::greater(), rank);
}

// Such as "-date_added<string>", or a JSON list of them. Each comes with whether it descends.
std::vector<std::pair<std::string, bool>> sort_fields(const std::string& sort) {
  const json::value given = is_among(sort.front(), "[\"") ? parse_json(sort) : json::value(sort);
  std::vector<std::pair<std::string, bool>> fields;
  for (const auto& each : given.is_array() ? given.get_array() : json::array(1, given)) {
    if (!each.is_string()) throw Invalid("sort takes a field's name, or a list of them, in JSON");
    const std::string_view name = each.get_string();
    fields.emplace_back(trimmed(name.substr(0, name.find('<')), "+-"), name.starts_with('-'));
  }
  return fields;
}

// The index knows no order by a field, so all the matches are read. A cursor is a count of them.
SearchPage sorted_matches(const Graph& graph, const DocumentFilter& filter, const std::string& sort,
                          const Paging& paging) {
  const auto fields = sort_fields(sort);
  std::vector<std::pair<std::vector<std::string>, std::string>> rows;
  Paging all{.limit = 1000};
  do {
    SearchPage part = search_documents(graph, filter, all, search::Dialect::starintel);
    if (part.total > kMostSortedRows)
      throw Invalid(
          fmt::format("sort takes at most {} matches, and there are {}", kMostSortedRows, part.total));
    for (const auto& entry : part.listing.items) {
      const Document& document = entry.at("document").get_object();
      rows.emplace_back(map_to(fields,
                               [&](const auto& each) {
                                 const auto* value = field(document, each.first);
                                 return value == nullptr ? std::string()
                                                         : search::collated(*value).substr(0, 200);
                               }),
                        id_of(document));
    }
    all.after = std::move(part.listing.next);
  } while (!all.after.empty());
  std::ranges::stable_sort(rows, [&](const auto& left, const auto& right) {
    const auto [one, other] = std::ranges::mismatch(left.first, right.first);
    return one != left.first.end() &&
           (*one < *other) != fields[static_cast<std::size_t>(one - left.first.begin())].second;
  });
  SearchPage page{.total = std::ssize(rows)};
  const auto first = std::min(
      static_cast<std::size_t>(paging.after.empty() ? 0 : numbers_in(paging.after, 1).front()), rows.size());
  const auto ids = map_to(std::span(rows).subspan(first, std::min(paging.limit, rows.size() - first)),
                          [](const auto& row) { return row.second; });
  const std::size_t count = ids.empty() ? 0 : graph.store().count_fitting(Table::documents, ids);
  for (const auto& id : std::span(ids).first(count)) page.listing.items.emplace_back(Document{{"id", id}});
  if (first + count < rows.size()) page.listing.next = std::to_string(first + count);
  add_documents(graph, page.listing.items);
  return page;
}

}  // namespace

json::array read_view(const Graph& graph, const search::View& view, const ViewQuery& query) {
  using enum search::View::Reduce;
  const bool is_reduced = view.reduce == values || (view.reduce == count && query.reduce);
  const auto& low = query.descending ? query.end_key : query.start_key;
  const auto& high = query.descending ? query.start_key : query.end_key;
  const std::string least = low ? search::collated(*low) : "";
  const std::string greatest = high ? search::collated(*high) : "9";
  const std::string_view columns = !is_reduced ? "id, (SELECT bytes FROM nodes WHERE nodes.n = view_rows.n)"
                                   : view.reduce == count ? "shown, count(*)"
                                                          : "shown, json_group_array(DISTINCT value)";
  const std::string sql = fmt::format(
      "SELECT {0} FROM view_rows WHERE view = ? AND key BETWEEN ? AND ? {1} {2} LIMIT ? OFFSET ?", columns,
      is_reduced         ? "GROUP BY key ORDER BY key"
      : query.descending ? "ORDER BY key DESC, id"
                         : "ORDER BY key, id",
      query.descending ? "DESC" : "ASC");
  json::array rows;
  graph.read({}, [&](sqlite::Connection& index, search::Recent& /*recent*/) {
    rows.clear();
    std::size_t bytes = 0;
    auto row = index.prepare(sql);
    for (row.with(&view - search::views().data(), least, greatest, query.limit, query.skip);
         row.next_row();) {
      bytes +=
          row.text(0).size() + (is_reduced ? row.text(1).size() : static_cast<std::size_t>(row.integer(1)));
      if (bytes > kMostViewBytes && !rows.empty())
        throw Invalid(fmt::format("the page would pass {} bytes; lower the limit", kMostViewBytes));
      rows.emplace_back(is_reduced
                            ? Document{{"key", parse_json(row.text(0))}, {"value", parse_json(row.text(1))}}
                            : Document{{"id", row.text(0)}});
      if (view.reduce == values)
        std::ranges::sort(rows.back().at("value").get_array(), {},
                          [](const json::value& each) { return std::string_view(each.get_string()); });
    }
  });
  if (is_reduced) return rows;
  add_documents(graph, rows);
  for (auto& row : rows) row = for_starintel(std::move(row.at("document").get_object()));
  sort_by_date_added(rows);
  return rows;
}

Document search_as_starintel(const Graph& graph, const std::string& query, const std::string& sort,
                             const Paging& paging) {
  const DocumentFilter filter{.query = query};
  const bool is_over = paging.after == kPastTheEnd;
  SearchPage page =
      is_over || sort.empty()
          ? search_documents(graph, filter, is_over ? Paging{.limit = 0} : paging, search::Dialect::starintel)
          : sorted_matches(graph, filter, sort, paging);
  json::array rows;
  for (auto& entry : page.listing.items) {
    rows.emplace_back(Document{{"id", entry.at("id")},
                               {"order", json::array{1, rows.size()}},
                               {"fields", Document()},
                               {"doc", for_starintel(std::move(entry.at("document").get_object()))}});
  }
  return {{"total_rows", page.total},
          {"bookmark", page.listing.next.empty() ? kPastTheEnd : page.listing.next},
          {"rows", std::move(rows)}};
}

}  // namespace starflow
