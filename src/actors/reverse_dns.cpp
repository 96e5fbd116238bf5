#include "actors/reverse_dns.hpp"

#include <fmt/core.h>

#include "actors/dns_client.hpp"
#include "model/lookup.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

std::string reverse_name(const AddressRange& address) {
  std::string name;
  for (auto byte = address.first.rbegin(); byte != address.first.rbegin() + (address.is_ipv6 ? 16 : 4);
       ++byte)
    name +=
        address.is_ipv6 ? fmt::format("{:x}.{:x}.", *byte & 0xFU, *byte >> 4U) : fmt::format("{}.", *byte);
  return name + (address.is_ipv6 ? "ip6.arpa" : "in-addr.arpa");
}

class ReverseDns final : public Actor {
 public:
  explicit ReverseDns(const ActorOptions& options) : client_(options) {}

  void receive(Context& step) override {
    Lookup lookup(step);
    const std::string& address = lookup.value_among({IndicatorType::host}).key;
    const auto answers = client_.ask(reverse_name(AddressRange::of({address, true})), {DnsType::ptr},
                                     [&] { return step.stop_requested(); });
    if (!answers.front().failure.empty())
      throw Failure::retryable(
          fmt::format("the PTR query for {} failed: {}", address, answers.front().failure));
    // The owner is another name where a small block is delegated through an alias.
    for (const DnsRecord& record : answers.front().records) {
      if (record.type != DnsType::ptr) continue;
      // A name in DNS may hold any bytes, even such as read like a URL.
      if (const auto name = parse_indicator(record.value, IndicatorType::domain);
          name && name->key == record.value) {
        lookup.link(nullptr, "ptr-to", &*name);
      } else {
        step.event("unusable-record", json::string(fmt::format("PTR of {} is no host name: {}", address,
                                                               printable(record.value))));
      }
    }
  }

 private:
  DnsClient client_;
};

}  // namespace

LocalActor reverse_dns() {
  const auto create = [](const Document& values) {
    const ActorOptions options(values, "reverse-dns");
    options.allow_only({"servers", "query_timeout"});
    return std::make_unique<ReverseDns>(options);
  };
  return {{.name = "reverse-dns", .create = create, .on = {"new.host"}, .enabled = false, .concurrency = 32},
          Contacts::subject};
}

}  // namespace starflow
