#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace starflow {

/// Someone else's text, safe for a terminal or a log: one line of UTF-8 with no control characters, cut
/// with an ellipsis past `max_bytes`.
std::string printable(std::string_view text, std::size_t max_bytes = 120);

inline std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// Removes the text up to the separator, and the separator, from `rest`.
std::string_view take_until(std::string_view& rest, char separator);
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
