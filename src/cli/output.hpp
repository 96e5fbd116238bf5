// Results, on standard output.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "graph/listing.hpp"

namespace starflow::cli {

/// The reader has gone, as `head` does. That is no failure.
struct OutputClosed {};

void print(std::string_view text);
void print_line(std::string_view line);
void flush_output();

/// A value as a table shows it: on one line, and safe for a terminal.
std::string cell(const Document& object, std::string_view key, std::size_t max_bytes = 600);
/// "1 step", "1,200 steps"
std::string counted(std::int64_t count, std::string_view noun);
std::string grouped(std::int64_t count);
/// "3 domain, 1 host"
std::string all_counts(const Document& counts);
/// From a {"field", "old", "new"}.
std::string describe_field_change(const Document& change);
/// Nothing if the text is empty.
void print_labelled(std::string_view label, const std::string& text);

struct Column {
  std::string title;
  std::function<std::string(const Document&)> text;
};
Column column(std::string title, std::string key, std::size_t max_bytes = 600);

/// A list, fetched page by page: as a table of the first `--limit`, or with `--json` as one JSON array.
/// `plural` names what it holds.
void print_list(const Arguments& arguments, std::string_view plural, const std::vector<Column>& columns,
                std::optional<Millis> since, const std::function<Listing(const Paging&)>& fetch);

/// With `--json` the object itself, and else what `describe` prints.
void print_result(const Arguments& arguments, const Document& result, const std::function<void()>& describe);

}  // namespace starflow::cli
