#include "actors/domain_enricher.hpp"

#include "model/found_indicators.hpp"
#include "model/json.hpp"
#include "model/lookup.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

std::optional<Host> host_of_value(std::string_view value) {
  if (const auto indicator = parse_indicator(value)) return indicator->host();
  // The one name that is a host with no label before it.
  const auto host = parse_host(value);
  return host == Host{"localhost"} ? host : std::nullopt;
}

Host host_in_field(const Document& input, const std::string& name) {
  // A target's text may be anything, but a field says what its value is.
  if (auto host = name == "target" ? host_of_value(text(input, name)) : parse_host(text(input, name)))
    return std::move(*host);
  const auto* value = field(input, name);
  if (value == nullptr) throw Failure::permanent("the input has no \"" + name + "\"");
  throw Failure::permanent(name + " " + printable(to_json(*value)) + " names no domain or IP address");
}

std::optional<Host> host_of_email(const Document& email) {
  for (const std::string_view name : {"address", "email"}) {
    if (const auto address = parse_indicator(text(email, name), IndicatorType::email)) return address->host();
  }
  return parse_host(text(email, "domain"));
}

Host host_of_stored(const Document& document) {
  for (const std::string_view name : {"url", "record", "domain", "ip"}) {
    if (auto host = parse_host(text(document, name))) return std::move(*host);
  }
  if (auto host = host_of_email(document)) return std::move(*host);
  throw Failure::permanent("document \"" + printable(string_at(document, "_id")) +
                           "\" has no domain or IP address in url, record, domain, ip or address");
}

}  // namespace

Host host_of_input(const Document& input, const Document* named) {
  const Document& subject = named != nullptr ? *named : input;
  const auto dtype = string_at(subject, "dtype");
  if (dtype == "domain") return host_in_field(subject, std::string(name_field_of(subject)));
  if (named != nullptr || dtype == "email") return host_of_stored(subject);
  return host_in_field(input, dtype == "target" ? "target" : "url");
}

std::string emit_host(Context& step, const Host& host, const std::string& predicate) {
  return emit_indicator(Indicator::of(host), predicate, step);
}

void find_parent_domain(Context& step) {
  Lookup lookup(step);
  const Indicator parent{IndicatorType::domain,
                         registered_domain(lookup.value_among({IndicatorType::domain}).key, false)};
  if (!parent.key.empty()) lookup.link(&parent, "has-subdomain", nullptr);
}

void enrich_domain(Context& step) {
  if (string_at(step.input(), "dtype") != "email") {
    emit_host(step, host_of_input(step.input(), step.document()));
  } else if (const auto host = host_of_email(step.input())) {
    emit_host(step, *host);
  } else {
    // Other programs store whole mails under this type too.
    step.event("no-domain", "the email has no address or domain");
  }
}

}  // namespace starflow
