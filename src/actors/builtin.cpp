#include "actors/builtin.hpp"

#include "actors/account_verifier.hpp"
#include "actors/dns_resolver.hpp"
#include "actors/domain_enricher.hpp"
#include "actors/graph_pivot.hpp"
#include "actors/options.hpp"
#include "actors/url_extractor.hpp"
#include "actors/username_candidates.hpp"

namespace starflow {
namespace {

ActorDefinition without_options(const std::string& name, std::vector<std::string> on,
                                void (*receive)(Context&), bool enabled = true) {
  auto create = [name, receive](const Document& options) {
    ActorOptions(options, name).allow_only({});
    return from_function(receive)(options);
  };
  return {.name = name, .create = std::move(create), .on = std::move(on), .enabled = enabled};
}

}  // namespace

std::vector<ActorDefinition> builtin_actors() {
  return {
      without_options("url-extractor", {"new.message"}, extract_urls),
      without_options("domain-enricher", {"new.url", "new.email"}, enrich_domain),
      without_options("indicator-extractor",
                      {"new.message", "new.post", "new.socialmpost", "new.social-media-post"},
                      extract_indicators, false),
      dns_resolver(),
      username_candidates(),
      account_verifier(),
      graph_pivot(),
  };
}

}  // namespace starflow
