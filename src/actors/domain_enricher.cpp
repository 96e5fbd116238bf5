#include "actors/domain_enricher.hpp"

#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

Host host_in_field(const Document& input, const std::string& name) {
  if (auto host = parse_host(text(input, name))) return std::move(*host);
  const auto* value = field(input, name);
  if (value == nullptr) throw Failure::permanent("the input has no \"" + name + "\"");
  throw Failure::permanent(name + " " + printable(to_json(*value)) + " names no domain or IP address");
}

Host host_of_stored(const Document& document) {
  for (const std::string_view name : {"url", "record", "domain", "ip"}) {
    if (auto host = parse_host(text(document, name))) return std::move(*host);
  }
  throw Failure::permanent("document \"" + printable(string_at(document, "_id")) +
                           "\" has no domain or IP address in url, record, domain or ip");
}

}  // namespace

Host host_of_input(const Document& input, const Document* named) {
  const Document& subject = named != nullptr ? *named : input;
  const auto dtype = string_at(subject, "dtype");
  if (dtype == "domain") return host_in_field(subject, text(subject, "domain").empty() ? "record" : "domain");
  if (named != nullptr) return host_of_stored(*named);
  return host_in_field(input, dtype == "target" ? "target" : "url");
}

std::string emit_host(Context& step, const Host& host, const std::string& predicate) {
  const EmitOptions options{.key = host.name, .predicate = predicate};
  if (host.is_address) return step.emit({{"dtype", "host"}, {"ip", host.name}}, options);
  return step.emit(
      {{"dtype", "domain"}, {"record", host.name}, {"recordType", "A"}, {"resolvedAddresses", json::array()}},
      options);
}

void enrich_domain(Context& step) { emit_host(step, host_of_input(step.input(), step.document())); }

}  // namespace starflow
