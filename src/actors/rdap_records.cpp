#include "actors/rdap_records.hpp"

#include <fmt/core.h>

#include "model/json.hpp"
#include "model/text.hpp"
#include "model/time.hpp"

namespace starflow {
namespace {

bool is_system(const Indicator& value) {
  return value.type == IndicatorType::network && value.key.starts_with("AS");
}

std::string_view text_of(const json::value& value) {
  return value.is_string() ? std::string_view(value.get_string()) : "";
}

const json::array& list_within(const json::value& list, std::size_t index) {
  static const json::array none;
  const auto* item = list.is_array() ? list.get_array().if_contains(index) : nullptr;
  return item != nullptr && item->is_array() ? item->get_array() : none;
}

std::vector<const Document*> objects_at(const Document& object, std::string_view key) {
  std::vector<const Document*> objects;
  for (const auto& item : array_at(object, key)) {
    if (item.is_object()) objects.push_back(&item.get_object());
  }
  return objects;
}

// How closely an entry of a bootstrap file fits; zero if it does not.
std::size_t closeness(const Indicator& value, std::string_view entry) {
  const auto number = [](std::string_view text) {
    return std::strtoull(std::string(text).c_str(), nullptr, 10);
  };
  if (value.type == IndicatorType::domain)
    return ('.' + value.key).ends_with('.' + ascii_lower(entry)) ? entry.size() : 0;
  if (is_system(value)) {
    const auto own = number(value.key.substr(2));
    return number(entry) <= own && own <= number(entry.substr(entry.find('-') + 1)) ? 1 : 0;
  }
  const auto block = AddressRange::parse(entry);
  const auto range = AddressRange::parse(value.key);
  const bool fits = block && range && block->overlap({range->is_ipv6, range->first, range->first});
  return fits ? 1 + number(entry.substr(entry.find('/') + 1)) : 0;
}

// Entities nest. The nearest with that role and a value wins.
std::string contact(const Document& object, std::string_view role, std::string_view property) {
  for (const Document* entity : objects_at(object, "entities")) {
    if (std::ranges::count(array_at(*entity, "roles"), role, text_of) == 0 || !entity->contains("vcardArray"))
      continue;
    for (const auto& line : list_within(entity->at("vcardArray"), 1)) {
      const auto* parts = line.if_array();
      if (parts != nullptr && parts->size() > 3 && text_of(parts->at(0)) == property &&
          !text_of(parts->at(3)).empty())
        return printable(text_of(parts->at(3)), 300);
    }
  }
  for (const Document* entity : objects_at(object, "entities")) {
    if (std::string found = contact(*entity, role, property); !found.empty()) return found;
  }
  return {};
}

std::string handle_of(const Document& object, std::string_view role) {
  for (const Document* entity : objects_at(object, "entities")) {
    if (std::ranges::count(array_at(*entity, "roles"), role, text_of) > 0)
      return printable(string_at(*entity, "handle"), 300);
  }
  return {};
}

std::string date_of(const Document& object, std::string_view action) {
  for (const Document* event : objects_at(object, "events")) {
    const std::string_view date = string_at(*event, "eventDate");
    const auto time = parse_time(date);
    if (string_at(*event, "eventAction") == action) return time ? format_time(*time) : printable(date);
  }
  return {};
}

Document fields_of(const Document& reply) {
  Document fields;
  const auto set = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) fields.emplace(name, value);
  };
  for (const std::string_view name : {"handle", "name", "country"})
    set(name, printable(string_at(reply, name), 300));
  for (const std::string_view role : {"registrar", "registrant"}) set(role, contact(reply, role, "fn"));
  set("registrar", handle_of(reply, "registrar"));
  set("abuse_email", contact(reply, "abuse", "email"));
  set("abuse_phone", replaced(contact(reply, "abuse", "tel"), "tel:", ""));
  set("registered", date_of(reply, "registration"));
  set("changed", date_of(reply, "last changed"));
  set("expires", date_of(reply, "expiration"));
  if (const auto& status = array_at(reply, "status"); !status.empty()) fields["status"] = status;
  return fields;
}

}  // namespace

std::string_view bootstrap_file_for(const Indicator& value) {
  if (value.type == IndicatorType::domain) return "dns.json";
  if (is_system(value)) return "asn.json";
  return value.key.find(':') == std::string::npos ? "ipv4.json" : "ipv6.json";
}

std::string registry_for(const Indicator& value, const Document& bootstrap) {
  std::size_t closest = 0;
  std::string base;
  for (const auto& service : array_at(bootstrap, "services")) {
    const json::array& urls = list_within(service, 1);
    for (const auto& entry : list_within(service, 0)) {
      const std::size_t fit = closeness(value, text_of(entry));
      if (fit <= closest || urls.empty()) continue;
      closest = fit;
      const auto* secure = std::ranges::find_if(
          urls, [](const json::value& url) { return text_of(url).starts_with("https:"); });
      base = text_of(secure == urls.end() ? urls.front() : *secure);
    }
  }
  return base.empty() || base.ends_with('/') ? base : base + '/';
}

std::string rdap_path_for(const Indicator& value) {
  if (value.type == IndicatorType::domain) return "domain/" + value.key;
  // A range that is no block is asked about by its first address.
  return is_system(value) ? "autnum/" + value.key.substr(2)
                          : "ip/" + value.key.substr(0, value.key.find('-'));
}

void report_rdap(Lookup& lookup, const Indicator& value, const Document& reply) {
  Document fields = fields_of(reply);
  lookup.link(&value, "has-subdomain", nullptr);
  json::array servers;
  for (const Document* server : objects_at(reply, "nameservers")) {
    const auto name = parse_indicator(string_at(*server, "ldhName"), IndicatorType::domain);
    if (name) lookup.link(&value, "has-ns", &*name), servers.emplace_back(name->key);
  }
  std::ranges::sort(servers, {}, text_of);
  if (!servers.empty()) fields["nameservers"] = std::move(servers);
  // Some registries put the block's length after its first and last address.
  const auto address_at = [&](std::string_view key) {
    return string_at(reply, key).substr(0, string_at(reply, key).find('/'));
  };
  if (const auto range =
          AddressRange::parse(fmt::format("{}-{}", address_at("startAddress"), address_at("endAddress")))) {
    const Indicator network = Indicator::of(*range);
    fields["network"] = network.key;
    lookup.link(nullptr, "member-of", &network);
    if (network != value) lookup.set_fields({{"rdap", fields}}, &network);
  }
  if (!fields.empty()) lookup.set_fields({{"rdap", std::move(fields)}}, &value);
}

}  // namespace starflow
