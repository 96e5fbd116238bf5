#include "model/indicator_search.hpp"

#include <fmt/core.h>

#include "model/links.hpp"
#include "model/text.hpp"
#include "model/word_search.hpp"

namespace starflow {
namespace {

std::string why_doubted(std::string_view written) {
  if (written.find(kUnknownLetter) != std::string_view::npos)
    return fmt::format("\"{}\" is not UTF-8; save the file as UTF-8", printable(written));
  if (is_digit(written.front()))
    return fmt::format("the numbers in {} may be decimal or octal; remove the leading zeros", written);
  return fmt::format("a URL is longer than {} bytes", kLongestUrl);
}

// In a row of values, a link's path runs into the next value.
std::string_view without_next_value(std::string_view link) {
  const std::string_view path = link.substr(0, link.find('?'));
  const std::size_t end = first_among(path, ",;");
  if (end == path.size()) return link;
  const std::string_view rest = path.substr(end + 1);
  const auto next = parse_indicator(rest.substr(0, first_among(rest, ",;")));
  return next && (next->type != IndicatorType::domain ||
                  is_word_in(next->key.substr(next->key.rfind('.') + 1), " com net org "))
             ? link.substr(0, end)
             : link;
}

}  // namespace

void find_indicators(std::string_view bytes, const IndicatorSearch& search) {
  const PlainProse prose(bytes);
  const std::string_view text = prose.text;
  std::size_t line = 0;
  std::size_t counted = 0;
  const auto line_at = [&](std::size_t offset) {
    if (offset > counted) line += line_breaks_in(text.substr(counted, offset - counted)), counted = offset;
    return line;
  };
  const TakeWord take = [&](std::size_t start, std::size_t end, std::optional<Indicator> indicator) {
    const std::string_view written = text.substr(start, end - start);
    if (indicator && written.find(kUnknownLetter) == std::string_view::npos)
      return search.found(std::move(*indicator), line_at(start));
    if (!search.doubted) return;
    search.doubted(why_doubted(written), line_at(start));
  };
  std::size_t searched = 0;
  for (const std::string_view whole : find_links(text)) {
    const std::string_view link = without_next_value(whole);
    const auto start = static_cast<std::size_t>(link.data() - text.data());
    auto url = parse_link(link);
    // What is wrong with it may be only its port, and then its host is still worth having.
    if (!url && link.size() <= kLongestUrl / 3 && link.find(kUnknownLetter) == std::string_view::npos)
      continue;
    search_words(prose, searched, start, take);
    searched = start + link.size();
    take(start, searched, std::move(url));
  }
  search_words(prose, searched, text.size(), take);
}

}  // namespace starflow
