#include "actors/url_extractor.hpp"

#include <unordered_set>

#include "model/envelope.hpp"
#include "model/found_indicators.hpp"
#include "model/json.hpp"
#include "model/links.hpp"
#include "model/lookup.hpp"
#include "model/plain_text.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::string_view kExtractedFrom = "extracted-from";

std::vector<std::string_view> texts_to_search(const Context& step) {
  const Document& source = subject_of(step);
  if (string_at(source, "dtype") == "target") return {text(source, "target")};
  return {text(source, "content"), text(source, "bio"), is_camel_case(source) ? text(source, "message") : ""};
}

}  // namespace

void extract_urls(Context& step) {
  std::unordered_set<std::string> seen;
  std::size_t too_long = 0;
  for (const auto written : texts_to_search(step)) {
    const PlainProse prose(written);
    for (const std::string_view link : find_links(prose.text)) {
      if (step.stop_requested()) throw Failure::retryable("stopped before the end of the message");
      const auto url = parse_link(link);
      if (!url && parse_url(link).value_or(Url()).text.size() > kLongestUrl) ++too_long;
      if (url && seen.insert(url->key).second) emit_indicator(*url, kExtractedFrom, step);
    }
  }
  if (too_long > 0) {
    step.event("url-too-long", json::string("URLs over " + std::to_string(kLongestUrl) +
                                            " bytes left out: " + std::to_string(too_long)));
  }
}

void extract_indicators(Context& step) {
  const Document& source = subject_of(step);
  auto texts = texts_to_search(step);
  for (const std::string_view name : {"title", "subject", "body", "text"})
    texts.push_back(text(source, name));
  FoundIndicators().emit_all_in(join(texts, "\n"), kExtractedFrom, step);
}

}  // namespace starflow
