#include "search/words.hpp"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

#include "model/text.hpp"
#include "model/utf8.hpp"

namespace starflow::search {
namespace {

enum class Character { other, of_word, word };

Character kind_of_character(std::string_view character) {
  if (character.size() == 1) return is_alnum(character.front()) ? Character::of_word : Character::other;
  const char32_t code = code_of(character);
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  if (category == UTF8PROC_CATEGORY_SO && code != 0xFFFD) return Character::word;
  if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO) return Character::other;
  // Thai and Lao, Burmese, Khmer, kana and ideographs.
  const bool has_no_spaces = (code >= 0xE00 && code < 0xF00) || (code >= 0x1000 && code < 0x10A0) ||
                             (code >= 0x1780 && code < 0x1800) || (code >= 0x3040 && code < 0xA000) ||
                             (code >= 0x20000 && code < 0x40000);
  return has_no_spaces ? Character::word : Character::of_word;
}

// Unicode does not take these strokes for accents, but people do.
std::string_view without_stroke(std::string_view character) {
  for (const auto& [stroked, plain] : {std::pair("ø", "o"), std::pair("ł", "l"), std::pair("đ", "d"),
                                       std::pair("ħ", "h"), std::pair("ı", "i")}) {
    if (character == stroked) return plain;
  }
  return character;
}

}  // namespace

std::string folded(std::string_view text) {
  if (std::ranges::none_of(text, is_wide)) return ascii_lower(text);
  utf8proc_uint8_t* mapped = nullptr;
  const std::string sound = as_utf8(text);
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(sound.data()), std::ssize(sound), &mapped,
                   // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags
                   static_cast<utf8proc_option_t>(UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD |
                                                  UTF8PROC_STRIPMARK | UTF8PROC_IGNORE));
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  std::string plain;
  for (std::string_view rest(reinterpret_cast<const char*>(mapped), static_cast<std::size_t>(size));
       !rest.empty();) {
    const std::string_view character = first_character(rest);
    plain += character.size() == 2 ? without_stroke(character) : character;
    rest.remove_prefix(character.size());
  }
  return plain;
}

std::string whole_token(std::string_view text) {
  std::string token = folded(text);
  std::ranges::replace_if(
      token, [](unsigned char byte) { return byte <= ' '; }, '\x7F');
  return token;
}

Words words_in(std::string_view folded_text) {
  Words found;
  const char* run_start = nullptr;
  bool is_joined = false;
  const auto end_run = [&] {
    if (std::exchange(is_joined, false)) found.runs.emplace_back(run_start, found.words.back().end());
    run_start = nullptr;
  };
  bool in_word = false;
  for (std::string_view rest = folded_text; !rest.empty();) {
    const std::string_view character = is_wide(rest.front()) ? first_character(rest) : rest.substr(0, 1);
    rest.remove_prefix(character.size());
    const Character kind = kind_of_character(character);
    if (kind == Character::of_word && in_word) {
      found.words.back() = {found.words.back().begin(), character.end()};
      continue;
    }
    in_word = kind == Character::of_word;
    if (!in_word && !is_among(character.front(), ".-_@")) end_run();
    if (in_word) is_joined = run_start != nullptr;
    if (in_word && run_start == nullptr) run_start = character.data();
    if (kind != Character::other) found.words.push_back(character);
  }
  end_run();
  return found;
}

}  // namespace starflow::search
