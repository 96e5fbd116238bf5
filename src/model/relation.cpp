#include "model/relation.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "model/envelope.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

// Sorted.
// clang-format off
constexpr auto kPredicates = std::to_array<std::string_view>({
    "account-of", "administered-by", "administers", "aka", "alias-of", "attributed-to", "behind-cdn",
    "belongs-to-asn", "c2-for", "canonical-url-of", "collected-from", "communicates-with", "compromised-by",
    "contacted", "contacted-by", "contractor-for", "controlled-by", "controls", "created-by",
    "credential-for", "derived-from", "discovered-by", "downloaded-from", "duplicate-of", "email-of",
    "employed-by", "evidence-of", "exploits", "exposes-port", "extracted-from", "follows", "geolocated-at",
    "has-a", "has-aaaa", "has-certificate", "has-cname",
    "has-dkim", "has-dmarc", "has-finding", "has-mx", "has-ns", "has-soa",
    "has-spf", "has-subdomain", "has-txt", "hashes-to",
    "hosted-by", "hosts", "hosts-service", "in-scope-of", "indicates",
    "leaked-in", "links-to", "listens-on", "located-at", "manages", "matches-hash", "member-of", "mentions",
    "mitigates", "modified-by", "observed-by", "observed-on", "operated-by", "operates", "out-of-scope-of",
    "owned-by", "owns", "phone-of", "ptr-to", "redirects-to", "registered-to", "registrant-of",
    "related-to", "replies-to", "reports-to", "resolves-to", "runs", "runs-on", "same-as", "scanned-by",
    "seen-at", "served-by", "served-from", "shares-asn-with", "shares-ip-with", "targets", "uploaded-to",
    "username-of", "uses", "vulnerable-to", "whois-admin-of", "whois-registrant-of", "whois-tech-of",
    "works-with"});
// clang-format on

std::string_view end_of(const Document& relation, std::string_view versioned_key, std::string_view flat_key,
                        std::string_view camel_key) {
  if (is_camel_case(relation)) return relation.contains(camel_key) ? referred_id(relation.at(camel_key)) : "";
  const auto* end = object_at(relation, "data").if_contains(versioned_key);
  const std::string_view id = end == nullptr ? "" : referred_id(*end);
  return id.empty() ? text(relation, flat_key) : id;
}

}  // namespace

bool is_standard_predicate(std::string_view predicate) {
  return std::ranges::binary_search(kPredicates, predicate);
}

bool is_relation(const Document& document) { return string_at(document, "dtype") == "relation"; }
std::string_view source_of(const Document& relation) {
  return end_of(relation, "subject", "source", "source");
}

std::string_view predicate_of(const Document& relation) {
  constexpr std::string_view kNamespace = "org.starintel/core@1/";
  const std::string_view predicate = text(relation, "predicate");
  return predicate.substr(predicate.starts_with(kNamespace) ? kNamespace.size() : 0);
}

std::vector<std::string_view> targets_of(const Document& relation) {
  const json::array& ends = array_at(object_at(relation, "data"), "object");
  std::vector<std::string_view> ids;
  if (ends.empty()) ids.push_back(end_of(relation, "object", "target", "destination"));
  std::set<std::string_view> seen;
  for (const auto& end : ends) {
    if (seen.insert(referred_id(end)).second) ids.push_back(referred_id(end));
  }
  std::erase(ids, "");
  return ids;
}

}  // namespace starflow
