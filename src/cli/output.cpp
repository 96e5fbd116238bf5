#include "cli/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <limits>

#include "cli/shared_options.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::cli {
namespace {

using Row = std::vector<std::string>;

[[noreturn]] void throw_write_error() {
  if (errno == EPIPE) throw OutputClosed{};
  throw std::runtime_error(fmt::format("cannot write the output: {}", std::strerror(errno)));
}

void print_table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], character_count(row[i]));
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line.append(row[i]).append(widths[i] - character_count(row[i]) + 2, ' ');
    print_line(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

// Returns whether more follow.
bool for_each_listed(Paging paging, std::size_t limit, const std::function<Listing(const Paging&)>& fetch,
                     const std::function<void(const Document&)>& visit) {
  for (std::size_t seen = 0; seen < limit;) {
    paging.limit = std::min<std::size_t>(limit - seen, 1000);
    Listing page = fetch(paging);
    for (const auto& item : page.items) visit(item.get_object());
    seen += page.items.size();
    if (page.next.empty()) return false;
    paging.after = std::move(page.next);
  }
  return true;
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) throw_write_error();
}

void print_line(std::string_view line) {
  print(line);
  print("\n");
}

void flush_output() {
  if (std::fflush(stdout) != 0) throw_write_error();
}

std::string cell(const Document& object, std::string_view key, std::size_t max_bytes) {
  const auto* value = object.if_contains(key);
  if (value == nullptr || value->is_null()) return {};
  return printable(value->is_string() ? std::string(value->get_string()) : to_json(*value), max_bytes);
}

std::string grouped(std::int64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string all_counts(const Document& counts) {
  std::vector<std::string> parts;
  for (const auto& member : counts)
    parts.push_back(fmt::format("{} {}", grouped(member.value().as_int64()), std::string_view(member.key())));
  return join(parts);
}

void print_labelled(std::string_view label, const std::string& text) {
  if (!text.empty()) print_line(fmt::format("{:<9}{}", label, text));
}

std::string describe_field_change(const Document& change) {
  const auto value = [&](std::string_view key) {
    return change.contains(key) ? printable(to_json(change.at(key)), 300) : "(none)";
  };
  return fmt::format("{}: {} → {}", cell(change, "field"), value("old"), value("new"));
}

Column column(std::string title, std::string key, std::size_t max_bytes) {
  return {std::move(title),
          [key = std::move(key), max_bytes](const Document& object) { return cell(object, key, max_bytes); }};
}

void print_list(const Arguments& arguments, std::string_view plural, const std::vector<Column>& columns,
                std::optional<Millis> since, const std::function<Listing(const Paging&)>& fetch) {
  const bool as_json = arguments.has("--json");
  const auto limit = static_cast<std::size_t>(
      whole_from(arguments, "--limit").value_or(as_json ? std::numeric_limits<std::int64_t>::max() : 100));
  if (as_json) {
    bool first = true;
    for_each_listed({.since = since}, limit, fetch, [&](const Document& item) {
      print(std::exchange(first, false) ? "[\n" : ",\n");
      print(to_json(item));
    });
    return print_line(first ? "[]" : "\n]");
  }
  std::vector<Row> rows(1);
  for (const auto& each : columns) rows.front().push_back(each.title);
  const bool more = for_each_listed({.since = since}, limit, fetch, [&](const Document& item) {
    Row& row = rows.emplace_back();
    for (const auto& each : columns) row.push_back(each.text(item));
  });
  if (rows.size() == 1) return print_line(fmt::format("No {}.", plural));
  print_table(rows);
  if (more) print_line(fmt::format("These are the first {}; --limit shows more.", rows.size() - 1));
}

void print_result(const Arguments& arguments, const Document& result, const std::function<void()>& describe) {
  if (arguments.has("--json")) return print_line(to_json(result));
  describe();
}

}  // namespace starflow::cli
