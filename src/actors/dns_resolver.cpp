#include "actors/dns_resolver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "actors/dns_client.hpp"
#include "actors/domain_enricher.hpp"
#include "actors/options.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/host_name.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::string_view kResolverName = "dns-resolver";

struct RecordKind {
  DnsType type;
  std::string_view name;
  std::string_view predicate;
};

constexpr auto kRecordKinds = std::to_array<RecordKind>({{DnsType::a, "A", "resolves-to"},
                                                         {DnsType::aaaa, "AAAA", "resolves-to"},
                                                         {DnsType::cname, "CNAME", "has-cname"},
                                                         {DnsType::mx, "MX", "has-mx"},
                                                         {DnsType::ns, "NS", "has-ns"},
                                                         {DnsType::txt, "TXT", ""}});

const RecordKind& kind_of(DnsType type) { return *std::ranges::find(kRecordKinds, type, &RecordKind::type); }

using DnsTypes = std::vector<DnsType>;
// Sorted, so that the order of an answer makes no difference.
using OwnRecords = std::set<std::pair<DnsType, std::string>>;

bool has_type(const DnsTypes& types, DnsType type) { return std::ranges::count(types, type) > 0; }

DnsTypes record_types_in(const ActorOptions& options) {
  DnsTypes types;
  for (const auto& word : options.words("record_types")) {
    const auto* kind = std::ranges::find(kRecordKinds, ascii_lower(word),
                                         [](const RecordKind& known) { return ascii_lower(known.name); });
    if (kind == kRecordKinds.end())
      options.refuse("record_types", "among A, AAAA, CNAME, MX, NS and TXT, not " + printable(word));
    if (!has_type(types, kind->type)) types.push_back(kind->type);
  }
  return types;
}

// Empty unless the input is a target that names some.
DnsTypes types_requested_by(const Document& input) {
  const auto* options = is_target(input) ? field(input, "options") : nullptr;
  if (options == nullptr) return {};
  try {
    for (const auto& entry : options->is_array() ? options->get_array() : json::array(1, *options)) {
      if (entry.is_object() && entry.get_object().contains("record_types"))
        return record_types_in({entry.get_object(), "the target's options"});
    }
  } catch (const UsageError& error) {
    throw Failure::permanent(error.what());
  }
  return {};
}

std::string servers_in(const ActorOptions& options) {
  std::vector<std::string> servers;
  for (const auto& word : options.words("servers")) {
    const auto server = parse_host_and_port(word, Ipv4Forms::kDottedDecimal);
    if (!server || !server->host.is_address || server->port == 0) {
      options.refuse("servers",
                     R"(addresses such as "192.0.2.53:53" or "[2001:db8::53]:53", not )" + printable(word));
    }
    const std::string& address = server->host.name;
    servers.push_back(fmt::format("{}:{}",
                                  address.find(':') == std::string::npos ? address : '[' + address + ']',
                                  server->port.value_or(53)));
  }
  return join(servers, ",");
}

// The trace goes on through the domain that a target gives, and so comes back here. A second lookup would
// undo the target's choice of record types.
bool resolved_by_its_target(Context& step, const Host& host) {
  if (is_target(step.input())) return false;
  const auto parent_id = step.parent_id();
  const auto parent = could_be_id(parent_id) ? step.fetch(parent_id) : std::nullopt;
  return parent && is_target(*parent) && actor_of(*parent) == kResolverName &&
         parse_host(text(*parent, "target")) == host;
}

// Also the known ones of a family that was not asked for.
json::array addresses_after(const json::array& known, const DnsTypes& asked, const OwnRecords& records) {
  std::set<std::string> addresses;
  for (const auto& address : known) {
    if (!address.is_string()) continue;
    const bool is_ipv6 = address.get_string().find(':') != json::string::npos;
    if (!has_type(asked, is_ipv6 ? DnsType::aaaa : DnsType::a)) addresses.emplace(address.get_string());
  }
  for (const auto& [type, value] : records) {
    if (type != DnsType::a && type != DnsType::aaaa) continue;
    if (auto address = parse_host(value)) addresses.insert(std::move(address->name));
  }
  json::array sorted(addresses.begin(), addresses.end());
  return sorted;
}

// Also the known records of other types, which someone else put there.
json::array dns_records_after(const json::array& known, const OwnRecords& records) {
  json::array list;
  for (const auto& record : known) {
    if (!record.is_object() || string_at(record.get_object(), "type") != "TXT") list.push_back(record);
  }
  for (const auto& [type, value] : records) {
    if (type == DnsType::txt) list.push_back(json::object{{"type", "TXT"}, {"value", as_utf8(value)}});
  }
  return list;
}

void update_domain(Context& step, const std::string& id, const Document& known, const DnsTypes& asked,
                   const OwnRecords& records) {
  // Its fields hold references, not values. The relations tell what was found.
  if (is_camel_case(known)) return;
  const bool versioned = is_versioned(known);
  const Document& fields = versioned ? object_at(known, "data") : known;
  Document patch;
  if (has_type(asked, DnsType::a) || has_type(asked, DnsType::aaaa)) {
    const std::string_view key = versioned ? "resolved_addresses" : "resolvedAddresses";
    patch[key] = addresses_after(array_at(fields, key), asked, records);
  }
  if (has_type(asked, DnsType::txt)) {
    const std::string_view key = versioned ? "dns_records" : "dnsRecords";
    patch[key] = dns_records_after(array_at(fields, key), records);
  }
  if (patch.empty()) return;
  if (versioned) patch = Document{{"data", patch}};
  patch["_id"] = id;
  patch["dtype"] = "domain";
  step.update(std::move(patch));
}

void emit_records(Context& step, const std::string& id, const Host& domain, const OwnRecords& records) {
  const bool is_input = id == id_of(step.document() != nullptr ? *step.document() : step.input());
  for (const auto& [type, value] : records) {
    // An MX of "." says that the domain takes no mail.
    if (type == DnsType::txt || value.empty()) continue;
    const auto host = parse_host(value);
    // A name in DNS may hold any bytes, even such as read like a URL.
    if (!host || (!host->is_address && host->name != value)) {
      step.event("unusable-record",
                 json::string(fmt::format("{} of {} is no host name: {}", kind_of(type).name, domain.name,
                                          printable(value))));
      continue;
    }
    const std::string predicate(kind_of(type).predicate);
    const std::string found = host == domain ? id : emit_host(step, *host, is_input ? predicate : "");
    if (!found.empty() && (!is_input || found == id)) step.relate({id, found, predicate, {}});
  }
}

// Those of the name itself. An alias has none but its CNAME: the rest belong to where it leads.
OwnRecords own_records(const std::string& name, const std::vector<DnsAnswer>& answers) {
  OwnRecords records;
  for (const auto& answer : answers) {
    for (const auto& record : answer.records) {
      if (record.owner != name) continue;
      if (record.type == DnsType::cname) return {{record.type, record.value}};
      if (record.type == answer.type) records.emplace(record.type, record.value);
    }
  }
  return records;
}

class DnsResolver final : public Actor {
 public:
  explicit DnsResolver(const ActorOptions& options)
      : types_(record_types_in(options)),
        client_(servers_in(options),
                std::chrono::milliseconds(seconds_to_millis(options.number("query_timeout", 2, 0.01, 60)))) {
    if (types_.empty()) types_ = {DnsType::a, DnsType::aaaa, DnsType::cname, DnsType::mx, DnsType::ns};
  }

  void receive(Context& step) override {
    const Host host = host_of_input(step.input(), step.document());
    if (host.is_address) throw Failure::permanent(host.name + " is an address, not a domain");
    if (resolved_by_its_target(step, host)) return;
    const DnsTypes requested = types_requested_by(step.input());
    const DnsTypes& types = requested.empty() ? types_ : requested;
    const OwnRecords records = look_up(step, host.name, types);
    const Document domain = domain_for(step, host);
    const std::string id(id_of(domain));
    update_domain(step, id, domain, types, records);
    emit_records(step, id, host, records);
  }

 private:
  // The document that the records are about, as it was before this step.
  static Document domain_for(Context& step, const Host& host) {
    if (dtype_of(step.input()) == "domain") return step.input();
    const Document* named = step.document();
    const bool names_domain = named != nullptr && dtype_of(*named) == "domain";
    const std::string id = keyed_id("domain", dataset_for_outputs(step.input(), named), host.name);
    Document known = names_domain ? *named : step.fetch(id).value_or(Document());
    // A flat finding would add its fields to the top level of a 0.9 document.
    if (names_domain || is_versioned(known) || is_camel_case(known)) {
      step.relate({std::string(id_of(step.input())), std::string(id_of(known)), "derived-from", {}});
    } else {
      emit_host(step, host);
    }
    known.emplace("_id", id);
    return known;
  }

  OwnRecords look_up(const Context& step, const std::string& name, const DnsTypes& types) {
    const auto stop = [&] { return step.stop_requested(); };
    const auto answers = client_.ask(name, types, stop);
    OwnRecords records = own_records(name, answers);
    const auto failed =
        std::ranges::find_if(answers, [](const auto& answer) { return !answer.failure.empty(); });
    if (failed == answers.end()) return records;

    // A server fails every query about a loop of aliases, except that for the CNAME itself.
    if (!failed->timed_out && !has_type(types, DnsType::cname) && !stop())
      records.merge(own_records(name, client_.ask(name, {DnsType::cname}, stop)));
    std::erase_if(records, [](const auto& record) { return record.first != DnsType::cname; });
    if (!records.empty()) return records;
    throw Failure::retryable(
        fmt::format("the {} query for {} failed: {}", kind_of(failed->type).name, name, failed->failure));
  }

  DnsTypes types_;
  DnsClient client_;
};

}  // namespace

ActorDefinition dns_resolver() {
  const auto create = [](const Document& values) {
    const ActorOptions options(values, std::string(kResolverName));
    options.allow_only({"servers", "record_types", "query_timeout"});
    return std::make_unique<DnsResolver>(options);
  };
  return {.name = std::string(kResolverName),
          .create = create,
          .on = {"new.domain"},
          .enabled = false,
          .repeatable = true,
          .concurrency = 32};
}

}  // namespace starflow
