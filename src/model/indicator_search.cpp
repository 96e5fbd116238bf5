#include "model/indicator_search.hpp"

#include <fmt/core.h>

#include "model/links.hpp"
#include "model/text.hpp"
#include "model/word_search.hpp"

namespace starflow {

void find_indicators(std::string_view bytes, const IndicatorSearch& search) {
  const PlainProse prose(bytes);
  const std::string_view text = prose.text;
  std::size_t line = 0;
  std::size_t counted = 0;
  const auto line_at = [&](std::size_t offset) {
    for (; counted < offset; ++counted) {
      if (text[counted] == '\n' || (text[counted] == '\r' && !text.substr(counted).starts_with("\r\n")))
        ++line;
    }
    return line;
  };
  const TakeWord take = [&](std::size_t start, std::size_t end, std::optional<Indicator> indicator) {
    const std::string_view written = text.substr(start, end - start);
    const bool is_foreign = written.find(kUnknownLetter) != std::string_view::npos;
    if (indicator && !is_foreign) return search.found(std::move(*indicator), line_at(start));
    if (!search.doubted) return;
    search.doubted(is_foreign ? fmt::format("\"{}\" is not UTF-8; save the file as UTF-8", printable(written))
                              : fmt::format("a URL is longer than {} bytes", kLongestUrl),
                   line_at(start));
  };
  std::size_t searched = 0;
  for (const std::string_view link : find_links(text)) {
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
