#include <fmt/core.h>

#include <algorithm>

#include "formats/broken_item.hpp"
#include "formats/reader.hpp"
#include "model/error.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

constexpr std::size_t kLookAheadBytes = std::size_t{64} << 10U;

// The first line, if all of it is there and it ends as an object does.
std::string_view object_line(std::string_view bytes) {
  const auto end = bytes.find('\n');
  if (end == std::string_view::npos) return {};
  std::string_view line = bytes.substr(0, end);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line.ends_with('}') && line.find('\r') == std::string_view::npos ? line : std::string_view();
}

// Or as one that is cut short, or has a fault further in.
bool starts_as_object(const InputItem& item) {
  if (item.document || !item.bytes.starts_with('{')) return item.document.has_value();
  const auto first_key = item.bytes.find_first_not_of(" \t\r\n", 1);
  return is_text(item.bytes) || item.bytes[first_key] == '"';
}

}  // namespace

std::optional<InputItem> DocumentReader::next() {
  return probation_.next([this] { return read_item(); }, starts_as_object);
}

std::optional<InputItem> DocumentReader::read_item() {
  for (window_.begin_item();;) {
    skip_space();
    if (window_.peek() != ',') window_.begin_item();
    if (array_) {
      if (auto item = advance_in_array(*array_)) return item;
    } else if (window_.peek() == kEndOfInput) {
      return std::nullopt;
    } else if (opens_array()) {
      array_ = OpenArray{.line = window_.line()};
      window_.skip();
    } else {
      if (auto item = read_whole_line()) return item;
      if (auto item = read_sound()) return item;
      return read_broken();
    }
  }
}

void DocumentReader::skip_space() {
  do {
    while (is_blank(window_.peek()) || is_line_break(window_.peek())) window_.skip();
  } while (window_.skip_byte_order_mark());
}

// A line such as `[1, 2]` or `[INFO] started` is one bad line rather than several bad elements.
bool DocumentReader::opens_array() {
  if (window_.peek() != '[') return false;
  std::size_t offset = window_.after_blanks(1);
  if (ends_line(window_.peek(offset)) || window_.peek(offset) == ']') return true;
  Brackets brackets;
  brackets.feed('[');
  for (; offset < kLookAheadBytes && brackets.depth() > 0 && !ends_line(window_.peek(offset)); ++offset) {
    const int byte = window_.peek(offset);
    if (byte == '{' && brackets.value_may_start()) return true;
    brackets.feed(byte);
  }
  return brackets.last() == ',';
}

// Moves past one comma, closing bracket or element. Only an element or a fault gives an item.
std::optional<InputItem> DocumentReader::advance_in_array(OpenArray& array) {
  const int byte = window_.peek();
  if (byte == ',' || byte == ']') {
    window_.skip();
    array.comma_due = array.after_broken = false;
    if (byte == ']') array_.reset();
    return std::nullopt;
  }
  const bool back_at_top = window_.column() == 0 && array.column.value_or(0) > 0 &&
                           (byte == '[' || (byte == '{' && array.comma_due));
  if (byte == kEndOfInput || back_at_top) {
    const OpenArray unclosed = array;
    array_.reset();
    if (unclosed.after_broken) return std::nullopt;
    return InputItem{
        .line = window_.line(),
        .error = fmt::format("not JSON: the array that starts on line {} is never closed", unclosed.line)};
  }
  if (byte == '{' && array.comma_due && !array.after_broken && !array.comma_reported) {
    array.comma_reported = true;
    return InputItem{.line = window_.line(), .error = "not JSON: a comma is missing between array elements"};
  }
  if (!array.column) array.column = window_.column();
  auto item = read_sound();
  array.comma_due = true;
  array.after_broken = !item;
  if (item) return item;
  return read_broken();
}

// The quick way, for a sound line of JSON Lines.
std::optional<InputItem> DocumentReader::read_whole_line() {
  // Elsewhere the search for a line feed could cover the same bytes again for every item.
  if (window_.column() > 0 || window_.after_carriage_return()) return std::nullopt;
  const std::string_view line = object_line(window_.buffered());
  if (line.empty() || line.size() > limits_.max_document_bytes) return std::nullopt;
  try {
    InputItem item{window_.line(), std::string(line), parse_object(line, limits_.max_nesting)};
    window_.skip_in_line(line.size());
    return item;
  } catch (const Invalid&) {
    return std::nullopt;
  }
}

// Sound JSON in any layout.
std::optional<InputItem> DocumentReader::read_sound() {
  if (!is_one_of(window_.peek(), "{[")) return std::nullopt;
  auto parsed = parse_first_value(
      [this](std::size_t offset) {
        window_.peek(offset);
        return window_.buffered().substr(0, limits_.max_document_bytes).substr(offset);
      },
      limits_.max_nesting);
  if (!parsed) return std::nullopt;
  auto& [value, length] = *parsed;
  if (!array_ && !window_.would_wait(length)) {
    // Other text after it means that it may be only the start of what was meant.
    const std::size_t after = window_.after_blanks(length);
    const int byte = window_.peek(after);
    if (!ends_line(byte) && !is_one_of(byte, "{[") && !window_.has_at(after, kByteOrderMark))
      return std::nullopt;
  }
  InputItem item{window_.line(), std::string(window_.buffered().substr(0, length))};
  if (value.is_object()) {
    item.document = std::move(value.get_object());
  } else {
    item.error = "expected a JSON object, not an array";
  }
  window_.skip(length);
  return item;
}

InputItem DocumentReader::read_broken() {
  InputItem item{window_.line()};
  Extent extent = take_broken(window_, array_.has_value(),
                              std::max(limits_.max_request_bytes, limits_.max_document_bytes));
  item.bytes = std::move(extent.bytes);
  item.cut = extent.length > item.bytes.size();
  if (extent.length > limits_.max_document_bytes) {
    item.error = fmt::format("{} bytes is more than the limit of {} (max_document_bytes)", extent.length,
                             limits_.max_document_bytes);
    return item;
  }
  try {
    item.document = parse_object(item.bytes, limits_.max_nesting);
  } catch (const Invalid& error) {
    item.error = error.what();
  }
  return item;
}

}  // namespace starflow
