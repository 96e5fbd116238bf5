#include "actors/domain_enricher.hpp"

#include "model/address.hpp"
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

Host host_of_step(const Context& step) {
  if (const auto* document = step.document()) return host_of_stored(*document);
  return host_in_field(step.input(), string_at(step.input(), "dtype") == "target" ? "target" : "url");
}

}  // namespace

void enrich_domain(Context& step) {
  const Host host = host_of_step(step);
  if (host.is_address) {
    step.emit({{"dtype", "host"}, {"ip", host.name}}, {.key = host.name});
  } else {
    step.emit({{"dtype", "domain"},
               {"record", host.name},
               {"recordType", "A"},
               {"resolvedAddresses", json::array()}},
              {.key = host.name});
  }
}

}  // namespace starflow
