#include "formats/file_kind.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kSampleBytes = 4096;
constexpr std::size_t kLinesBeforeJson = 8;

std::string_view first_line(ByteWindow& window) {
  const std::size_t end = window.line_end(0, kSampleBytes);
  return window.buffered().substr(0, end);
}

// Empty for what could be UTF-8 text with a stray byte.
std::string_view why_not_text(ByteWindow& window) {
  const std::string_view line = first_line(window);
  if (line.starts_with("\x1f\x8b")) return "it is compressed with gzip; unpack it first";
  const bool wide = (line.size() > 1 && line[0] != '\0' && line[1] == '\0') ||
                    (line.starts_with('\0') && line.find_first_not_of('\0') < 4);
  if (wide || line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff")) {
    return "it looks like UTF-16 or UTF-32; save it as UTF-8";
  }
  const bool controls =
      std::ranges::any_of(line, [](unsigned char byte) { return byte < ' ' && byte != '\t'; });
  const bool binary = line.find('\0') != std::string_view::npos || (controls && !is_utf8(line));
  return binary ? "it holds binary data" : "";
}

bool starts_like_json(ByteWindow& window) {
  if (!is_one_of(window.peek(), "{[") || window.peek(1) == '\0') return false;
  if (window.peek() == '{') return window.peek(1) != '\\';  // Not RTF.
  const int first = window.peek(window.after_blanks(1));
  if (ends_line(first) || is_one_of(first, "{[]\"")) return true;
  // Log lines and INI sections start with a bracket too, but close it before any object.
  const std::string_view line = first_line(window);
  return line.find('{') < line.find(']') || line.find(',') < line.find(']');
}

bool line_opens_json(ByteWindow& window, std::size_t offset) {
  if (window.has_at(offset, kByteOrderMark)) offset += kByteOrderMark.size();
  const int opener = window.peek(offset);
  if (!is_one_of(opener, "{[")) return false;
  const int first = window.peek(window.after_blanks(offset + 1));
  return is_line_break(first) || is_one_of(first, opener == '{' ? "\"}" : "{");
}

bool is_json_text(std::string_view text) {
  try {
    parse_json(text);
    return true;
  } catch (const Invalid&) {
    return false;
  }
}

}  // namespace

void require_json(ByteWindow& window, std::size_t max_bytes) {
  if (window.peek() == kEndOfInput || starts_like_json(window)) return;
  // A web page may well hold JSON further down, in a script.
  const std::size_t lines = window.peek() == '<' ? 1 : kLinesBeforeJson;
  std::size_t offset = 0;
  for (std::size_t line = 0; line < lines && offset < max_bytes; ++line) {
    offset = window.line_end(offset, max_bytes);
    while (offset < max_bytes && is_line_break(window.peek(offset))) ++offset;
    if (line_opens_json(window, offset)) return;
  }
  if (window.source_ended() && is_json_text(window.buffered())) return;

  std::string reason(why_not_text(window));
  if (reason.empty()) {
    reason = fmt::format("it starts with \"{}\"; expected JSON objects, one a line or in an array",
                         printable(first_line(window), 40));
  }
  throw Malformed("the input is not UTF-8 JSON: " + reason);
}

void require_text(ByteWindow& window) {
  std::string_view reason = why_not_text(window);
  // In little-endian wide text that starts with a blank line, the first zero comes after the break.
  if (is_line_break(window.peek()) && window.peek(1) == '\0')
    reason = "it holds zero bytes; save it as UTF-8";
  if (!reason.empty()) throw Malformed(fmt::format("the input is not UTF-8 text: {}", reason));
}

}  // namespace starflow
