#include "model/utf8.hpp"

#include <utf8.h>

#include <cstring>

namespace starflow {
namespace {

constexpr std::size_t kLongestCharacter = 4;

}  // namespace

std::size_t first_invalid(std::string_view bytes) {
  // Most text is ASCII, which this passes thirty times as fast as the library.
  std::size_t ascii = 0;
  for (std::uint64_t word = 0; bytes.size() - ascii >= sizeof word; ascii += sizeof word) {
    std::memcpy(&word, bytes.data() + ascii, sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (ascii < bytes.size() && static_cast<unsigned char>(bytes[ascii]) < 0x80) ++ascii;
  if (ascii == bytes.size()) return ascii;
  return static_cast<std::size_t>(utf8::find_invalid(bytes.begin() + ascii, bytes.end()) - bytes.begin());
}

bool is_utf8(std::string_view bytes) { return first_invalid(bytes) == bytes.size(); }

std::string as_utf8(std::string_view bytes) {
  return is_utf8(bytes) ? std::string(bytes) : utf8::replace_invalid(bytes);
}

std::size_t character_count(std::string_view text) {
  return static_cast<std::size_t>(utf8::distance(text.begin(), text.end()));
}

std::string_view first_character(std::string_view bytes) {
  if (bytes.empty() || static_cast<unsigned char>(bytes[0]) < 0x80) return bytes.substr(0, 1);
  for (std::size_t size = 1; size <= std::min(kLongestCharacter, bytes.size()); ++size) {
    if (utf8::is_valid(bytes.substr(0, size))) return bytes.substr(0, size);
  }
  return bytes.substr(0, 1);
}

char32_t code_of(std::string_view character) {
  const bool is_whole =
      character.size() > 1 || (character.size() == 1 && static_cast<unsigned char>(character[0]) < 0x80);
  return is_whole ? utf8::unchecked::peek_next(character.begin()) : 0xFFFD;
}

std::string_view last_character(std::string_view bytes) {
  for (std::size_t size = 1; size <= std::min(kLongestCharacter, bytes.size()); ++size) {
    if (const auto end = bytes.substr(bytes.size() - size); utf8::is_valid(end)) return end;
  }
  return bytes.substr(bytes.empty() ? 0 : bytes.size() - 1);
}

}  // namespace starflow
