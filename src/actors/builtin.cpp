#include "actors/builtin.hpp"

#include "actors/account_verifier.hpp"
#include "actors/dns_resolver.hpp"
#include "actors/domain_enricher.hpp"
#include "actors/geoip.hpp"
#include "actors/graph_pivot.hpp"
#include "actors/known_benign.hpp"
#include "actors/rdap.hpp"
#include "actors/reverse_dns.hpp"
#include "actors/tls_certificate.hpp"
#include "actors/url_extractor.hpp"
#include "actors/username_candidates.hpp"
#include "actors/webhook.hpp"
#include "model/actor_options.hpp"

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

std::vector<LocalActor> builtin_actors() {
  using enum Contacts;
  LocalActor verifier(account_verifier(), third_party);
  verifier.is_on_the_web = true;
  verifier.path_options = {"sites"};
  return {
      {without_options("url-extractor", {"new.message"}, extract_urls), nobody},
      {without_options("domain-enricher", {"new.url", "new.email"}, enrich_domain), nobody},
      {without_options("indicator-extractor",
                       {"new.message", "new.post", "new.socialmpost", "new.social-media-post"},
                       extract_indicators, false),
       nobody},
      {dns_resolver(), subject},
      {username_candidates(), nobody},
      verifier,
      {graph_pivot(), nobody},
      {without_options("parent-domain", {"new.domain"}, find_parent_domain, false), nobody},
      reverse_dns(),
      geoip(),
      known_benign(),
      rdap(),
      tls_certificate(),
      webhook(),
  };
}

}  // namespace starflow
