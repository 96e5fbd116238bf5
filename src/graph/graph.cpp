#include "graph/graph.hpp"

#include <charconv>

#include "model/fields.hpp"
#include "model/text.hpp"
#include "ports/records.hpp"

namespace starflow {

void add_documents(const Graph& graph, json::array& entries, bool keeps_all) {
  auto records = get_records(graph.store(), Table::documents, map_to(entries, [](const json::value& entry) {
                               return text_at(entry.get_object(), "id");
                             }));
  json::array stored;
  for (std::size_t i = 0; i < records.size(); ++i) {
    auto& record = records[i];
    if (record) entries[i].get_object()["document"] = with_rev(std::move(*record));
    if (record || keeps_all) stored.push_back(std::move(entries[i]));
  }
  entries = std::move(stored);
}

std::string cursor_of(std::initializer_list<std::int64_t> numbers) {
  return join(map_to(numbers, [](std::int64_t number) { return std::to_string(number); }), "_");
}

std::vector<std::int64_t> numbers_in(std::string_view cursor, std::size_t count) {
  std::vector<std::int64_t> numbers(count);
  for (std::int64_t& number : numbers) {
    const std::string_view digits = take_until(cursor, '_');
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    if (error != std::errc() || end != digits.end()) throw_bad_cursor();
  }
  if (!cursor.empty()) throw_bad_cursor();
  return numbers;
}

}  // namespace starflow
