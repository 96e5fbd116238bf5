#include "actors/builtin.hpp"

#include "actors/domain_enricher.hpp"
#include "actors/url_extractor.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

ActorDefinition without_options(const std::string& name, const std::string& on, void (*receive)(Context&)) {
  auto create = [name, receive](const Document& options) {
    if (!options.empty()) {
      throw UsageError("unknown option \"" + printable(options.begin()->key()) + "\": " + name +
                       " takes no options");
    }
    return from_function(receive)(options);
  };
  return {.name = name, .create = std::move(create), .on = {on}};
}

}  // namespace

std::vector<ActorDefinition> builtin_actors() {
  return {
      without_options("url-extractor", "new.message", extract_urls),
      without_options("domain-enricher", "new.url", enrich_domain),
  };
}

}  // namespace starflow
