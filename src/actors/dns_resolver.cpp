#include "actors/dns_resolver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "actors/dns_client.hpp"
#include "actors/domain_enricher.hpp"
#include "actors/memo.hpp"
#include "actors/shared_state.hpp"
#include "model/actor_options.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/ids.hpp"
#include "model/indicator.hpp"
#include "model/json.hpp"
#include "model/lookup.hpp"
#include "model/map_to.hpp"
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
                   const OwnRecords& records, std::optional<bool> is_wildcard) {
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
  if (versioned && !patch.empty()) patch = Document{{"data", patch}};
  // The schema of 0.9 has no place for it among a domain's own fields.
  const bool was_wildcard = flag_at(versioned ? object_at(known, "extensions") : known, "wildcard");
  if (is_wildcard.value_or(was_wildcard) != was_wildcard)
    (versioned ? patch["extensions"].emplace_object() : patch)["wildcard"] = !was_wildcard;
  if (patch.empty()) return;
  patch["_id"] = id;
  patch["dtype"] = "domain";
  step.update(std::move(patch));
}

void emit_records(Context& step, const std::string& id, const Host& domain, const OwnRecords& records) {
  const bool is_input = id == id_of(subject_of(step));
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

// What names that do not exist are given, below one parent.
struct Wildcard {
  OwnRecords records;
  /// It answers from a pool, so no answer shows that a name is real.
  bool varies = false;
};

struct Wildcards : Memo<Wildcard> {
  explicit Wildcards(const Document& /*options*/) {}
};

bool leads_somewhere(DnsType type) {
  return type == DnsType::a || type == DnsType::aaaa || type == DnsType::cname;
}

class DnsResolver final : public Actor {
 public:
  DnsResolver(const ActorOptions& options, std::shared_ptr<Wildcards> wildcards)
      : wildcards_(std::move(wildcards)), types_(record_types_in(options)), client_(options) {
    if (types_.empty()) types_ = {DnsType::a, DnsType::aaaa, DnsType::cname, DnsType::mx, DnsType::ns};
  }

  void receive(Context& step) override {
    const Host host = host_of_input(step.input(), step.document());
    if (host.is_address) throw Failure::permanent(host.name + " is an address, not a domain");
    if (resolved_by_its_target(step, host)) return;
    const DnsTypes requested = types_requested_by(step.input());
    DnsTypes types = requested.empty() ? types_ : requested;
    const OwnRecords records = look_up(step, host.name, types);
    const auto is_wildcard = is_from_wildcard(step, host.name, types, records);
    const Document domain = domain_for(step, host);
    const std::string id(id_of(domain));
    update_domain(step, id, domain, types, records, is_wildcard);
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

  // Leaves in `types` those that it has an answer about.
  OwnRecords look_up(Context& step, const std::string& name, DnsTypes& types) {
    const auto stop = [&] { return step.stop_requested(); };
    auto answers = client_.ask(name, types, stop);
    OwnRecords records = own_records(name, answers);
    std::erase_if(answers, [](const auto& answer) { return answer.failure.empty(); });
    if (answers.empty()) return records;

    // A server fails every query about a loop of aliases, except that for the CNAME itself.
    if (records.empty() && !answers.front().timed_out && !has_type(types, DnsType::cname) && !stop())
      records = own_records(name, client_.ask(name, {DnsType::cname}, stop));
    if (!records.empty() && records.begin()->first == DnsType::cname) return records;
    for (const DnsAnswer& failed : answers) {
      const std::string message =
          fmt::format("the {} query for {} failed: {}", kind_of(failed.type).name, name, failed.failure);
      if (records.empty() || stop()) throw Failure::retryable(message);
      step.event("query-failed", json::string(message));
      std::erase(types, failed.type);
    }
    return records;
  }

  // Nothing if that cannot be told.
  std::optional<bool> is_from_wildcard(const Context& step, const std::string& name, DnsTypes types,
                                       const OwnRecords& records) {
    std::erase_if(types, [](DnsType type) { return !leads_somewhere(type); });
    const std::string parent = name.substr(name.find('.') + 1);
    if (types.empty()) return std::nullopt;
    if (std::ranges::none_of(records, leads_somewhere, &OwnRecords::value_type::first) || parent == name ||
        !has_known_suffix(parent))
      return false;
    const auto wildcard = wildcard_below(step, parent, types);
    if (!wildcard) return std::nullopt;
    return wildcard->varies || std::ranges::any_of(records, [&](const auto& record) {
             return wildcard->records.contains(record);
           });
  }

  std::optional<Wildcard> wildcard_below(const Context& step, const std::string& parent,
                                         const DnsTypes& types) {
    const std::string key =
        join(map_to(types, [](DnsType type) { return kind_of(type).name; })) + ' ' + parent;
    if (auto known = wildcards_->find(key)) return known;
    Wildcard wildcard;
    for (int probe = 0; probe < (wildcard.records.empty() ? 1 : 2); ++probe) {
      const std::string name = unused_name() + '.' + parent;
      if (!step.in_scope(name)) return std::nullopt;
      const auto answers = client_.ask(name, types, [&] { return step.stop_requested(); });
      OwnRecords records = own_records(name, answers);
      if (records.empty() &&
          std::ranges::any_of(answers, [](const auto& answer) { return !answer.failure.empty(); }))
        return std::nullopt;
      wildcard.varies = probe > 0 && std::ranges::none_of(records, [&](const auto& record) {
                          return wildcard.records.contains(record);
                        });
      wildcard.records.merge(records);
    }
    wildcards_->keep(key, wildcard);
    return wildcard;
  }

  std::shared_ptr<Wildcards> wildcards_;
  DnsTypes types_;
  DnsClient client_;
};

}  // namespace

ActorDefinition dns_resolver() {
  const auto create = [shared = std::make_shared<SharedState<Wildcards>>()](const Document& values) {
    const ActorOptions options(values, std::string(kResolverName));
    options.allow_only({"servers", "record_types", "query_timeout"});
    return std::make_unique<DnsResolver>(options, shared->for_options(values));
  };
  return {.name = std::string(kResolverName),
          .create = create,
          .on = {"new.domain"},
          .enabled = false,
          .repeatable = true,
          .concurrency = 32};
}

}  // namespace starflow
