#include <fmt/core.h>

#include <algorithm>

#include "formats/imports/readers.hpp"
#include "formats/reader.hpp"
#include "model/indicator_search.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kTextChunkBytes = std::size_t{256} << 10U;

// After the last line, or in a longer line after the last thing that no indicator holds.
std::size_t whole_part_of(std::string_view chunk) {
  // A last carriage return may have its line feed to come.
  const std::string_view searched = chunk.substr(0, chunk.size() - 2);
  for (const std::string_view marks : {"\n", "\r", "\"<>\t", " ", ",;|"}) {
    const auto end = searched.find_last_of(marks);
    if (end != std::string_view::npos && end > chunk.size() / 4)
      return end + (chunk.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return searched.size();
}

// Without what a spreadsheet, a program's array or a bulleted list leaves around it.
std::string_view value_on(std::string_view line) {
  for (const std::string_view bullet : {"- ", "* ", "• "}) {
    if (line.starts_with(bullet)) line.remove_prefix(bullet.size());
  }
  return trimmed(line, ",; \t");
}

}  // namespace

std::string read_up_to(const ByteSource& source, std::size_t most) {
  std::string bytes;
  for (std::size_t count = 1; count > 0 && bytes.size() < most;) {
    const std::size_t before = bytes.size();
    bytes.resize(before + std::min(most - before, kTextChunkBytes));
    count = source(std::span(bytes).subspan(before));
    bytes.resize(before + count);
  }
  return bytes;
}

void read_prose(std::string_view text, const Document* details, Findings& findings, std::size_t first_line) {
  Document place{{"line", 0}};
  const auto found = [&](const Indicator& indicator, std::size_t line) {
    place.begin()->value() = first_line + line;
    findings.found(indicator, details != nullptr ? *details : place);
  };
  const auto doubted = [&](std::string_view why, std::size_t line) {
    findings.rejected(details != nullptr ? 0 : first_line + line, why);
  };
  find_indicators(text, {found, doubted});
}

void read_text(const ByteSource& source, Findings& findings) {
  std::string chunk;
  for (std::size_t line = 1;;) {
    chunk += read_up_to(source, kTextChunkBytes - chunk.size());
    if (chunk.size() < kTextChunkBytes) return read_prose(chunk, nullptr, findings, line);
    const std::string_view whole = std::string_view(chunk).substr(0, whole_part_of(chunk));
    read_prose(whole, nullptr, findings, line);
    line += line_breaks_in(whole);
    chunk.erase(0, whole.size());
  }
}

void read_list(const ByteSource& source, Findings& findings) {
  LineReader lines(source);
  while (const auto line = lines.next()) {
    const std::string_view value = value_on(line->bytes);
    if (!line->error.empty()) {
      findings.rejected(line->line, line->error);
    } else if (const auto indicator = parse_indicator(value)) {
      findings.found(*indicator, {{"line", line->line}});
    } else if (!value.empty()) {
      findings.rejected(line->line, fmt::format("\"{}\" {}", printable(value), why_not_recognised(value)));
    }
  }
}

}  // namespace starflow
