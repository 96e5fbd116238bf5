#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace starflow {

/// Someone else's text, safe for a terminal or a log: one line of UTF-8 with no control characters, cut
/// with an ellipsis past `max_bytes`.
std::string printable(std::string_view text, std::size_t max_bytes = 120);

inline std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
inline bool is_lower(char byte) { return byte >= 'a' && byte <= 'z'; }
inline bool is_upper(char byte) { return byte >= 'A' && byte <= 'Z'; }
inline bool is_alnum(char byte) { return is_digit(byte) || is_lower(byte) || is_upper(byte); }
inline bool is_hex(char byte) {
  return is_digit(byte) || (byte >= 'a' && byte <= 'f') || (byte >= 'A' && byte <= 'F');
}
inline bool is_wide(char byte) { return static_cast<unsigned char>(byte) >= 0x80; }
// The standard searches for a set call memchr for each byte, which is several times as slow.
inline bool is_among(char byte, std::string_view set) {
  bool found = false;
#pragma GCC unroll 16
  for (const char each : set) found = found || each == byte;
  return found;
}
inline std::size_t first_among(std::string_view text, std::string_view set) {
  return static_cast<std::size_t>(
      std::ranges::find_if(text, [set](char byte) { return is_among(byte, set); }) - text.begin());
}
inline bool consists_of(std::string_view text, std::string_view set) {
  return std::ranges::all_of(text, [set](char byte) { return is_among(byte, set); });
}
/// CR, LF or both.
std::size_t line_breaks_in(std::string_view text);
/// `words` has a space before and after each.
bool is_word_in(std::string_view word, std::string_view words);
std::string ascii_lower(std::string_view text);
/// Without any of `marks` at either end.
std::string_view trimmed(std::string_view text, std::string_view marks);

/// Removes the text up to the separator, and the separator, from `rest`.
std::string_view take_until(std::string_view& rest, char separator);
/// The words of lists with commas between, each once, in order.
std::vector<std::string> listed_words(const std::vector<std::string>& lists);
/// With `to` for each `from`, which is not empty.
std::string replaced(std::string text, std::string_view from, std::string_view to);
/// With all but letters, digits and "-._~" percent-encoded.
std::string url_escaped(std::string_view text);
/// Nothing if a % starts no escape.
std::optional<std::string> percent_decoded(std::string_view text);

template <class Texts>
std::string join(const Texts& texts, std::string_view separator = ", ") {
  std::string joined;
  bool first = true;
  for (const auto& text : texts) {
    if (!first) joined += separator;
    joined += text;
    first = false;
  }
  return joined;
}

}  // namespace starflow
