#include "actors/url_extractor.hpp"

#include <unordered_set>

#include "actors/links.hpp"
#include "model/address.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

// One huge link must not make an output too large to store, which would fail its neighbours too.
constexpr std::size_t kMaxUrlBytes = 65536;

std::vector<std::string_view> texts_to_search(const Context& step) {
  const Document& source = step.document() != nullptr ? *step.document() : step.input();
  if (string_at(source, "dtype") == "target") return {text(source, "target")};
  return {text(source, "content"), text(source, "bio")};
}

}  // namespace

void extract_urls(Context& step) {
  std::unordered_set<std::string> seen;
  std::size_t too_long = 0;
  for (const auto prose : texts_to_search(step)) {
    for (const auto& link : find_links(prose)) {
      if (step.stop_requested()) throw Failure::retryable("stopped before the end of the message");
      const auto url = parse_url(link);
      if (!url || !seen.insert(url->text).second) continue;
      if (url->text.size() > kMaxUrlBytes) {
        ++too_long;
        continue;
      }
      step.emit({{"dtype", "url"}, {"url", url->text}, {"path", url->path}, {"query", url->query}},
                {.key = url->text, .predicate = "extracted-from"});
    }
  }
  if (too_long > 0) {
    step.event("url-too-long", json::string("URLs over " + std::to_string(kMaxUrlBytes) +
                                            " bytes left out: " + std::to_string(too_long)));
  }
}

}  // namespace starflow
