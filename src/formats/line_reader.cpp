#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/reader.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

// With the no-break, figure, zero-width and ideographic spaces that come along when text is pasted.
constexpr std::array<std::string_view, 10> kListSpaces = {
    " ", "\t", "\f", "\v", "\u00a0", "\u2007", "\u202f", "\u200b", "\u3000", kByteOrderMark};

std::string_view without_leading_spaces(std::string_view text) {
  while (true) {
    const auto* space = std::ranges::find_if(kListSpaces, [&](auto each) { return text.starts_with(each); });
    if (space == kListSpaces.end()) return text;
    text.remove_prefix(space->size());
  }
}

std::string_view without_trailing_spaces(std::string_view text) {
  while (true) {
    const auto* space = std::ranges::find_if(kListSpaces, [&](auto each) { return text.ends_with(each); });
    if (space == kListSpaces.end()) return text;
    text.remove_suffix(space->size());
  }
}

// A `#` starts a comment only at the start or after a space, so that a URL keeps its fragment.
std::size_t comment_start(std::string_view text) {
  auto at = text.find('#');
  while (at != 0 && at != std::string_view::npos &&
         without_trailing_spaces(text.substr(0, at)).size() == at) {
    at = text.find('#', at + 1);
  }
  return at;
}

}  // namespace

std::optional<InputLine> LineReader::next() {
  return probation_.next([this] { return read_line(); },
                         [](const InputLine& line) { return is_text(line.bytes); });
}

std::optional<InputLine> LineReader::read_line() {
  while (true) {
    window_.begin_item();
    while (is_line_break(window_.peek())) window_.skip();
    if (window_.peek() == kEndOfInput) return std::nullopt;
    window_.begin_item();

    const std::size_t length = window_.line_end(0, kMaxLineBytes + 1);
    const std::string_view whole = window_.buffered().substr(0, length);
    const std::size_t comment = comment_start(whole);
    InputLine line{window_.line(),
                   std::string(without_trailing_spaces(without_leading_spaces(whole.substr(0, comment))))};
    window_.skip_in_line(length);
    while (!ends_line(window_.peek())) window_.skip();

    if (length > kMaxLineBytes && comment == std::string_view::npos) {
      line.error = fmt::format("the line is longer than the limit of {} bytes", kMaxLineBytes);
    } else if (!is_text(line.bytes)) {
      line.error = "the line is not UTF-8 text";
    }
    if (!line.bytes.empty() || !line.error.empty()) return line;
  }
}

}  // namespace starflow
