// What is needed of utfcpp, so that it is compiled once.
#pragma once

#include <string>
#include <string_view>

namespace starflow {

bool is_utf8(std::string_view bytes);
/// UTF-8 without NUL, which tells it from UTF-16 and from most binary data.
inline bool is_text(std::string_view bytes) {
  return is_utf8(bytes) && bytes.find('\0') == std::string_view::npos;
}
/// With what is not UTF-8 replaced by U+FFFD.
std::string as_utf8(std::string_view bytes);

/// Of text that is UTF-8.
std::size_t character_count(std::string_view text);
/// A byte that starts no character stands for itself. Empty for no bytes.
std::string_view first_character(std::string_view bytes);
std::string_view last_character(std::string_view bytes);
/// Of what `first_character` gives. U+FFFD if that is no character.
char32_t code_of(std::string_view character);
/// The offset of the first byte that starts no character, or the size.
std::size_t first_invalid(std::string_view bytes);

}  // namespace starflow
