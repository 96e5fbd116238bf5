#include "model/text.hpp"

#include <fmt/core.h>

#include <charconv>

#include "model/utf8.hpp"

namespace starflow {

std::string printable(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes &&
      std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; }))
    return std::string(text);
  std::string line;
  for (std::size_t kept = 0; kept < text.size();) {
    const std::string_view character = first_character(text.substr(kept));
    if (kept += character.size(); kept > max_bytes) return as_utf8(line) + "…";
    const bool is_control = character < " " || character == "\x7f" ||
                            (character >= "\u0080" && character < "\u00a0" && character.size() == 2);
    is_control ? line.append(character.size(), ' ') : line.append(character);
  }
  return as_utf8(line);
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& character : lower) {
    if (character >= 'A' && character <= 'Z') character = static_cast<char>(character - 'A' + 'a');
  }
  return lower;
}

std::size_t line_breaks_in(std::string_view text) {
  std::size_t count = 0;
  for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++count;
  for (auto at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1))
    count += text.substr(at).starts_with("\r\n") ? 0 : 1;
  return count;
}

bool is_word_in(std::string_view word, std::string_view words) {
  for (auto at = words.find(word, 1); at != std::string_view::npos && !word.empty();
       at = words.find(word, at + 1)) {
    if (words[at - 1] == ' ' && words.substr(at + word.size()).starts_with(' '))
      return word.find(' ') == std::string_view::npos;
  }
  return false;
}

std::string_view trimmed(std::string_view text, std::string_view marks) {
  while (!text.empty() && is_among(text.front(), marks)) text.remove_prefix(1);
  while (!text.empty() && is_among(text.back(), marks)) text.remove_suffix(1);
  return text;
}

std::string_view take_until(std::string_view& rest, char separator) {
  const std::string_view part = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  return part;
}

std::vector<std::string> listed_words(const std::vector<std::string>& lists) {
  std::vector<std::string> words;
  for (std::string_view rest : lists) {
    while (!rest.empty()) {
      const std::string_view word = trimmed(take_until(rest, ','), " ");
      if (!word.empty() && std::ranges::count(words, word) == 0) words.emplace_back(word);
    }
  }
  return words;
}

std::optional<std::string> percent_decoded(std::string_view text) {
  std::string plain;
  while (text.find('%') != std::string_view::npos) {
    plain += take_until(text, '%');
    const std::string_view digits = text.substr(0, 2);
    unsigned byte = 0;
    if (digits.size() != 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end())
      return std::nullopt;
    plain += static_cast<char>(byte);
    text.remove_prefix(2);
  }
  return plain.append(text);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size())
    result.append(text, done, at - done).append(to);
  if (done == 0) return text;
  return result.append(text, done);
}

std::string url_escaped(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    const bool plain = is_alnum(byte) || is_among(byte, "-._~");
    escaped += plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return escaped;
}

}  // namespace starflow
