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

ActorDefinition without_options(const std::string& name, const std::string& on, void (*receive)(Context&)) {
  auto create = [name, receive](const Document& options) {
    ActorOptions(options, name).allow_only({});
    return from_function(receive)(options);
  };
  return {.name = name, .create = std::move(create), .on = {on}};
}

}  // namespace

std::vector<ActorDefinition> builtin_actors() {
  return {
      without_options("url-extractor", "new.message", extract_urls),
      without_options("domain-enricher", "new.url", enrich_domain),
      dns_resolver(),
      username_candidates(),
      account_verifier(),
      graph_pivot(),
  };
}

}  // namespace starflow
