#include "search/views.hpp"

#include <fmt/core.h>

#include <bit>

#include "model/envelope.hpp"
#include "model/indicator.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "search/words.hpp"

namespace starflow::search {
namespace {

// The first of these fields that the document has, since the generations spell them differently.
const json::value* first_field(const Document& document, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const auto* value = field(document, name); value != nullptr && !value->is_null()) return value;
  }
  return nullptr;
}

json::array key_in(const Document& document, std::initializer_list<std::string_view> names) {
  const auto* value = first_field(document, names);
  if (value == nullptr) return {};
  return json::array(1, value->is_object() ? json::value(referred_id(*value)) : *value);
}

const json::array& list_in(const Document& document, std::initializer_list<std::string_view> names) {
  static const json::array none;
  const auto* value = first_field(document, names);
  return value != nullptr && value->is_array() ? value->get_array() : none;
}

json::array of_ports(const Document& host, std::string_view member) {
  json::array keys;
  for (const auto& port : list_in(host, {"ports"})) {
    if (port.is_object() && port.get_object().contains(member)) keys.push_back(port.get_object().at(member));
  }
  return keys;
}

json::array by_user(const Document& document) { return key_in(document, {"user"}); }
json::array by_platform(const Document& document) { return key_in(document, {"platform"}); }

json::array by_channel(const Document& message) {
  const auto* group = first_field(message, {"group"});
  const auto* channel = first_field(message, {"channel"});
  const auto* content = first_field(message, {"content", "message"});
  if (group == nullptr || channel == nullptr || (content != nullptr && *content == "")) return {};
  return json::array(1, json::array{*group, *channel});
}

json::array by_group(const Document& message) {
  return text(message, "group").empty() || text(message, "channel").empty() ? json::array()
                                                                            : key_in(message, {"group"});
}

json::array by_email(const Document& email) {
  if (text(email, "user").empty() || text(email, "domain").empty()) return key_in(email, {"address"});
  return json::array(1, json::value(fmt::format("{}@{}", text(email, "user"), text(email, "domain"))));
}

json::array with_password(const Document& email) {
  return text(email, "password").empty() ? json::array() : key_in(email, {"user", "address"});
}

json::array by_address(const Document& domain) {
  json::array keys;
  for (const auto& address : list_in(domain, {"resolvedAddresses", "resolved_addresses"})) {
    // A reference tells the address only if its id ends in it, as "host:192.0.2.1" does.
    std::string_view key = referred_id(address);
    for (std::string_view tail = key; address.is_object() && !tail.empty(); take_until(tail, ':')) {
      if (!parse_indicator(tail, IndicatorType::host)) continue;
      key = tail;
      break;
    }
    if (!key.empty()) keys.emplace_back(key);
  }
  return keys;
}

json::array by_url_domain(const Document& document) {
  std::string_view url = text(document, "url");
  if (const auto scheme_end = url.find("://"); scheme_end < url.find_first_of("/?#"))
    url.remove_prefix(scheme_end + 3);
  return url.empty() ? json::array() : json::array(1, json::value(url.substr(0, url.find_first_of("/?#:"))));
}

json::array by_size(const Document& breach) {
  const auto* total = first_field(breach, {"total"});
  return total == nullptr || same_value(*total, 0) ? json::array() : json::array(1, *total);
}

void append_collated(std::string& out, const json::value& key) {
  // The order of ICU, by which CouchDB sorts.
  constexpr std::string_view kOrder =
      "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
  if (key.is_number()) {
    const auto bits = std::bit_cast<std::uint64_t>(key.to_number<double>() + 0.0);
    out += fmt::format("4{:016x}", (bits >> 63U) != 0 ? ~bits : bits | (std::uint64_t{1} << 63U));
  } else if (const auto* string = key.if_string()) {
    out += '5';
    for (const char byte : folded(*string))
      out += is_wide(byte) ? byte : static_cast<char>(kOrder.find(byte) + 3);
    out += '\x01';
    // Of the same letters, the small ones come first.
    for (const char byte : *string)
      out += is_lower(byte) || is_upper(byte) ? static_cast<char>(byte ^ 0x20) : byte;
    out += '\x01';
  } else if (const auto* list = key.if_array()) {
    out += '6';
    for (const auto& each : *list) append_collated(out, each);
    out += '\x01';
  } else if (key.is_object()) {
    out += '7' + to_json(key);
  } else {
    out += key.is_null() ? '1' : key.get_bool() ? '3' : '2';
  }
}

}  // namespace

std::span<const View> views() {
  static const std::vector<View> all = {
      {"messages/by-user", " message ", {"user"}, by_user},
      {"messages/by-platform", " message ", {"platform"}, by_platform},
      {"messages/by-channel", " message ", {"group", "channel"}, by_channel, false, View::Reduce::count},
      {"messages/groups", " message ", {}, by_group, false, View::Reduce::values, "channel"},
      {"socialmpost/by-user", " social-media-post socialmpost ", {"user"}, by_user},
      {"users/by-name",
       " user ",
       {"name"},
       [](const Document& user) {
         return key_in(user, {"name", "username"});
       }},
      {"users/by-platform", " user ", {"platform"}, by_platform},
      {"hosts/by-ip", " host ", {"ip"}, [](const Document& host) { return key_in(host, {"ip"}); }},
      {"hosts/by-port",
       " host ",
       {"port"},
       [](const Document& host) { return of_ports(host, "port"); },
       true},
      {"hosts/by-service",
       " host ",
       {"service"},
       [](const Document& host) { return of_ports(host, "name"); }},
      {"emails/by-email", " email ", {"email"}, by_email},
      {"emails/by-domain",
       " email ",
       {"domain"},
       [](const Document& email) { return key_in(email, {"domain"}); }},
      {"emails/with-password", " email ", {}, with_password},
      {"domains/by-record",
       " domain ",
       {"record"},
       [](const Document& domain) {
         return is_camel_case(domain) ? key_in(domain, {"name"}) : key_in(domain, {"record", "domain"});
       }},
      {"domains/by-resolved-address", " domain ", {"ip"}, by_address},
      {"networks/by-asn",
       " network ",
       {"asn"},
       [](const Document& network) { return key_in(network, {"asn"}); },
       true},
      {"networks/by-org",
       " network ",
       {"org"},
       [](const Document& network) { return key_in(network, {"org"}); }},
      {"urls/by-url", " url ", {"url"}, [](const Document& url) { return key_in(url, {"url"}); }},
      {"urls/by-domain", " url ", {"domain"}, by_url_domain},
      {"breaches/by-size", " breach ", {}, by_size},
  };
  return all;
}

std::string collated(const json::value& key) {
  std::string out;
  append_collated(out, key);
  return out;
}

}  // namespace starflow::search
