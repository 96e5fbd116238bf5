#include "model/plain_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "model/text.hpp"
#include "model/utf8.hpp"

namespace starflow {
namespace {

template <class IsSpecial>
std::size_t ordinary_bytes(std::string_view text, const IsSpecial& is_special) {
  // A block with no branch in it is tested all at once.
  constexpr std::size_t kBlock = 16;
  std::size_t count = 0;
  for (; text.size() - count >= kBlock; count += kBlock) {
    unsigned char special = 0;
    for (std::size_t i = 0; i < kBlock; ++i)
      special |= static_cast<unsigned char>(is_special(text[count + i]));
    if (special != 0) break;
  }
  while (count < text.size() && !is_special(text[count])) ++count;
  return count;
}

// Copies the text, except that at each byte that `is_special`, `replace` appends what is meant and says how
// many bytes that takes the place of. With 0 the byte is copied.
template <class IsSpecial, class Replace>
std::string rewritten(std::string_view text, const IsSpecial& is_special, const Replace& replace) {
  std::string plain;
  plain.reserve(text.size());
  while (true) {
    const std::size_t ordinary = ordinary_bytes(text, is_special);
    plain.append(text.substr(0, ordinary));
    text.remove_prefix(ordinary);
    if (text.empty()) return plain;
    const std::size_t taken = replace(text, plain);
    if (taken == 0) plain += text.front();
    text.remove_prefix(std::max<std::size_t>(taken, 1));
  }
}

std::size_t terminal_code_size(std::string_view text) {
  const auto after = [&](std::size_t start, char least, char most) {
    while (start < text.size() && text[start] >= least && text[start] <= most) ++start;
    return start;
  };
  if (text.starts_with("\x1b]")) {
    // A title or a link, up to the bell or the next escape.
    const std::size_t end = std::min(text.find_first_of("\a\x1b\r\n", 2), text.size());
    return text.substr(end).starts_with('\a') ? end + 1 : end;
  }
  const std::size_t last = text.starts_with("\x1b[") ? after(2, ' ', '?') : after(1, ' ', '/');
  return std::min(after(last, '0', '~'), last + 1);
}

struct DefangMark {
  std::size_t size = 0;
  std::string_view meaning;
};

DefangMark leading_defang_mark(std::string_view text) {
  if (text.front() == '\\')
    return text.size() > 2 && text[1] == '.' && is_alnum(text[2]) ? DefangMark{2, "."} : DefangMark();
  if (text.size() > 2 && text.starts_with("[.") && is_alnum(text[2])) return {2, "."};
  constexpr std::string_view kLongestMark = "[ dot ]";
  const char closer = std::string_view("])}")[std::string_view("[({").find(text.front())];
  const auto close = text.substr(0, kLongestMark.size()).find(closer);
  if (close == std::string_view::npos) return {};
  const auto inside = ascii_lower(trimmed(text.substr(1, close - 1), " "));
  if (inside == "." || inside == "dot") return {close + 1, "."};
  if (inside == "@" || inside == "at") return {close + 1, "@"};
  for (const std::string_view meaning : {":", "://", "/", "//", "::", "s"}) {
    // In round brackets these would be smileys.
    if (inside == meaning && closer == ']') return {close + 1, meaning};
  }
  return {};
}

// Some marks are such only after certain text. It may take a dot off `before`, to put it back.
DefangMark defang_mark_after(std::string& before, std::string_view rest) {
  const bool follows_word = !before.empty() && is_alnum(before.back());
  if (rest.front() == ']') {
    if (before.size() < 2 || before.back() != '.' || !is_alnum(before[before.size() - 2]) ||
        rest.size() < 2 || !(is_lower(rest[1]) || is_digit(rest[1])))
      return {};
    return before.pop_back(), DefangMark{1, "."};
  }
  if (rest.starts_with("\\\\") && (before.ends_with("xp:") || before.ends_with("xps:"))) return {2, "//"};
  const DefangMark mark = leading_defang_mark(rest);
  if (mark.meaning == "s")
    return before.ends_with('p') && is_among(rest.size() > 3 ? rest[3] : ' ', ":[") ? mark : DefangMark();
  return follows_word || (mark.size != 2 && mark.meaning != "::") ? mark : DefangMark();
}

/// What the name between "&" and ";" stands for; 0 unless it is ASCII or ends a link as a space does.
char entity_character(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, char>, 12> kNamed = {{{"amp", '&'},
                                                                                {"lt", '<'},
                                                                                {"gt", '>'},
                                                                                {"quot", '"'},
                                                                                {"apos", '\''},
                                                                                {"nbsp", ' '},
                                                                                {"hellip", ' '},
                                                                                {"mdash", ' '},
                                                                                {"rdquo", ' '},
                                                                                {"rsquo", ' '},
                                                                                {"laquo", ' '},
                                                                                {"raquo", ' '}}};
  for (const auto& [known, character] : kNamed) {
    if (name == known) return character;
  }
  if (!name.starts_with('#')) return 0;
  const bool hex = name.starts_with("#x") || name.starts_with("#X");
  name.remove_prefix(hex ? 2 : 1);
  unsigned code = 0;
  const char* const end = name.data() + name.size();
  if (std::from_chars(name.data(), end, code, hex ? 16 : 10).ptr != end) return 0;
  if (code < 0x80) return code < ' ' ? ' ' : static_cast<char>(code);
  const bool is_punctuation = code == 0xa0 || (code >= 0x2000 && code < 0x2070);
  return is_punctuation ? ' ' : '\0';
}

// A colour as a log or a program's source spells it.
std::size_t written_colour_size(std::string_view text) {
  for (const std::string_view start :
       {"\\u001b[", "\\u001B[", "\\x1b[", "\\x1B[", "\\033[", "\\e[", "#033[", "^[["}) {
    if (!text.starts_with(start)) continue;
    const auto end = text.substr(0, 32).find_first_not_of("0123456789;", start.size());
    return end != std::string_view::npos && text[end] == 'm' ? end + 1 : 0;
  }
  return 0;
}

// Whether a backslash here starts an escape of JSON: in quotes, and not in a path. It looks back only so far.
bool may_be_in_json(std::string_view before) {
  before.remove_prefix(before.size() - std::min<std::size_t>(before.size(), 512));
  const auto quote = before.rfind('"');
  if (quote == std::string_view::npos || before.find('\n', quote) != std::string_view::npos) return false;
  const std::string_view word = before.substr(before.find_last_of("\" ") + 1);
  const bool is_user_name = !word.empty() && std::ranges::all_of(word, is_upper);
  return !is_user_name && word.find('\\') == std::string_view::npos && !(word.size() == 2 && word[1] == ':');
}

std::size_t undo_backslash(std::string_view rest, std::string& plain) {
  if (rest.size() < 2) return 0;
  unsigned code = 0;
  if (rest.starts_with("\\u00") && rest.size() >= 6 &&
      std::from_chars(&rest[4], rest.data() + 6, code, 16).ptr == rest.data() + 6 && code < 0x80)
    return plain += code < ' ' ? ' ' : static_cast<char>(code), 6;
  if (is_among(rest[1], "nrt") && may_be_in_json(plain)) return plain += ' ', 2;
  // Before a letter, an escaped dot is defanging.
  return is_among(rest[1], "_*.()[]~#=/!&+-") && leading_defang_mark(rest).size == 0 ? (plain += rest[1], 2)
                                                                                     : 0;
}

std::string without_markup_escapes(std::string_view text) {
  const auto is_special = [](char byte) { return is_among(byte, "&\\#^"); };
  return rewritten(text, is_special, [](std::string_view rest, std::string& plain) -> std::size_t {
    if (rest.front() != '&') {
      const std::size_t colour = written_colour_size(rest);
      return colour == 0 && rest.front() == '\\' ? undo_backslash(rest, plain) : colour;
    }
    constexpr std::size_t kMaxEntityBytes = 10;
    const auto end = rest.substr(0, kMaxEntityBytes).find(';');
    const char meant = end == std::string_view::npos ? '\0' : entity_character(rest.substr(1, end - 1));
    return meant == 0 ? 0 : (plain += meant, end + 1);
  });
}

// In the encodings of one byte a character, those below 0xC0 are mostly quotes, dashes and spaces.
std::string with_foreign_bytes_marked(std::string_view bytes) {
  std::string text;
  for (std::size_t valid = first_invalid(bytes); valid < bytes.size(); valid = first_invalid(bytes)) {
    text.append(bytes.substr(0, valid))
        .append(static_cast<unsigned char>(bytes[valid]) < 0xC0 ? " " : kUnknownLetter);
    bytes.remove_prefix(valid + 1);
  }
  return text.append(bytes);
}

bool is_space(std::string_view character) {
  const char32_t code = code_of(character);
  return code == ' ' || (code >= '\t' && code <= '\r') || code == 0xA0 ||
         (code >= 0x2000 && code <= 0x200A) || code == 0x202F || code == 0x3000 || is_invisible(code);
}

}  // namespace

bool is_invisible(char32_t code) {
  return code == 0xAD || code == 0x34F || code == 0x61C || code == 0x180E ||
         (code >= 0x200B && code <= 0x200F) || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2060 && code <= 0x2069) || (code >= 0xFE00 && code <= 0xFE0F) || code == 0xFEFF;
}

std::string without_invisibles(std::string_view text) {
  return rewritten(text, is_wide, [](std::string_view rest, std::string& /*plain*/) {
    const std::string_view character = first_character(rest);
    return is_invisible(code_of(character)) ? character.size() : 0;
  });
}

std::string_view without_outer_spaces(std::string_view text) {
  while (!text.empty() && is_space(first_character(text))) text.remove_prefix(first_character(text).size());
  while (!text.empty() && is_space(last_character(text))) text.remove_suffix(last_character(text).size());
  return text;
}

std::string without_terminal_codes(std::string_view text) {
  if (text.find('\x1b') == std::string_view::npos) return std::string(text);
  return rewritten(
      text, [](char byte) { return byte == '\x1b'; },
      [](std::string_view rest, std::string& /*plain*/) { return terminal_code_size(rest); });
}

std::string refang(std::string_view text, std::vector<std::size_t>* marks) {
  const auto is_special = [](char byte) { return is_among(byte, "[]({\\"); };
  return rewritten(text, is_special, [&](std::string_view rest, std::string& plain) {
    auto [size, meaning] = defang_mark_after(plain, rest);
    if (size == 0) return size;
    // A space on one side only is part of the mark unless a sentence follows.
    const bool space_before = plain.ends_with(' ');
    if (space_before) plain.pop_back();
    if (rest.size() > size + 1 && rest[size] == ' ' && (space_before || !is_upper(rest[size + 1]))) ++size;
    if (marks != nullptr) marks->push_back(plain.size());
    plain += meaning;
    return size;
  });
}

std::string plain_value(std::string_view text) {
  const auto is_unusual = [](char byte) { return byte <= ' ' || is_wide(byte) || is_among(byte, "[]({\\"); };
  if (std::ranges::none_of(text, is_unusual)) return std::string(text);
  return refang(without_outer_spaces(without_invisibles(without_terminal_codes(text))));
}

PlainProse::PlainProse(std::string_view bytes) {
  text = refang(without_markup_escapes(without_terminal_codes(with_foreign_bytes_marked(bytes))), &marks);
}

bool PlainProse::was_defanged(std::size_t start, std::size_t end) const {
  const auto mark = std::ranges::lower_bound(marks, start);
  return mark != marks.end() && *mark < end;
}

}  // namespace starflow
