#include "model/scope.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

// A scope is copied into every derived document.
constexpr std::size_t kMostRules = 1000;

// An address rule is always spelled "address/bits", so the slash tells the two kinds apart.
bool is_range(std::string_view rule) { return rule.find('/') != std::string_view::npos; }
int bits_in(std::string_view address) { return address.find(':') == std::string_view::npos ? 32 : 128; }
std::string rule_for(const Host& host) {
  return host.is_address ? fmt::format("{}/{}", host.name, bits_in(host.name)) : host.name;
}

struct Range {
  explicit Range(const std::string& rule) : width(bits_in(rule)) {
    const auto slash = rule.find('/');
    inet_pton(width == 32 ? AF_INET : AF_INET6, rule.substr(0, slash).c_str(), bytes.data());
    bits = std::stoi(rule.substr(slash + 1));
  }
  bool bit(int index) const { return ((bytes.at(index / 8) >> (7 - index % 8)) & 1) != 0; }

  std::array<unsigned char, 16> bytes{};
  int width;
  int bits = 0;
};

bool rule_covers(const std::string& outer, const std::string& inner) {
  if (is_range(outer) != is_range(inner)) return false;
  if (!is_range(outer)) {
    return inner.ends_with(outer) &&
           (inner.size() == outer.size() || inner[inner.size() - outer.size() - 1] == '.');
  }
  const Range wide(outer);
  const Range narrow(inner);
  if (wide.width != narrow.width || wide.bits > narrow.bits) return false;
  for (int index = 0; index < wide.bits; ++index) {
    if (wide.bit(index) != narrow.bit(index)) return false;
  }
  return true;
}

bool any_covers(const std::vector<std::string>& rules, const std::string& inner) {
  return std::ranges::any_of(rules, [&](const std::string& rule) { return rule_covers(rule, inner); });
}

bool restricts(const std::vector<std::string>& allow, bool ranges) {
  return std::ranges::any_of(allow, [&](const std::string& rule) { return is_range(rule) == ranges; });
}

bool allow_admits(const std::vector<std::string>& allow, const std::string& rule) {
  return !restricts(allow, is_range(rule)) || any_covers(allow, rule);
}

std::string parse_rule(std::string_view text) {
  std::string_view name = text;
  if (name.starts_with("*.")) name.remove_prefix(1);
  if (name.starts_with('.')) name.remove_prefix(1);
  const auto slash = name.find('/');
  const auto host = parse_host(name.substr(0, slash));
  if (host && slash == std::string_view::npos) return rule_for(*host);
  if (host && host->is_address) {
    int bits = -1;
    const auto parsed = std::from_chars(name.begin() + slash + 1, name.end(), bits);
    if (parsed.ptr == name.end() && bits >= 0 && bits <= bits_in(host->name))
      return fmt::format("{}/{}", host->name, bits);
  }
  throw Invalid(
      fmt::format("the scope rule \"{}\" is not a domain, an address or a CIDR range", printable(text)));
}

void add_rule(std::vector<std::string>& rules, std::string rule) {
  const auto place = std::ranges::lower_bound(rules, rule);
  if (place == rules.end() || *place != rule) rules.insert(place, std::move(rule));
}

}  // namespace

void Scope::allow(std::string_view rule) { add_rule(allow_, parse_rule(rule)); }
void Scope::deny(std::string_view rule) { add_rule(deny_, parse_rule(rule)); }

Scope Scope::from_json(const Document& scope) {
  Scope parsed;
  for (const auto& member : scope) {
    const bool allows = member.key() == "allow";
    if (!allows && member.key() != "deny") {
      throw Invalid(fmt::format("scope has \"allow\" and \"deny\", not \"{}\"", printable(member.key())));
    }
    const auto* rules = member.value().if_array();
    if (rules == nullptr || rules->size() > kMostRules ||
        !std::ranges::all_of(*rules, &json::value::is_string)) {
      throw Invalid(fmt::format("scope.{} must be an array of at most {} strings", allows ? "allow" : "deny",
                                kMostRules));
    }
    for (const auto& rule : *rules)
      add_rule(allows ? parsed.allow_ : parsed.deny_, parse_rule(rule.get_string()));
  }
  return parsed;
}

Document Scope::to_json() const {
  return {{"allow", json::array(allow_.begin(), allow_.end())},
          {"deny", json::array(deny_.begin(), deny_.end())}};
}

bool Scope::admits(const Host& host) const {
  const std::string subject = rule_for(host);
  return !any_covers(deny_, subject) && allow_admits(allow_, subject);
}

bool Scope::admits(const Document& document) const {
  const std::string_view dtype = dtype_of(document);
  // A message's `url` says where it was posted, not what it is about.
  if (empty() || dtype == "message" || dtype == "relation") return true;
  const auto admits_field = [&](std::string_view name) {
    const auto host = parse_host(text(document, name));
    // A target may as well be a plain word, such as a user name.
    if (!host || (name == "target" && !host->is_address && host->name.find('.') == std::string::npos))
      return true;
    return admits(*host);
  };
  if (dtype == "target") return admits_field("target");
  return (dtype != "domain" || admits_field("record")) && admits_field("domain") && admits_field("url") &&
         admits_field("ip");
}

Scope Scope::narrowed_by(const Scope& other) const {
  if (other.empty() || other == *this) return *this;
  Scope both;
  both.deny_ = deny_;
  for (const auto& rule : other.deny_) add_rule(both.deny_, rule);
  for (const auto& rule : allow_) {
    if (allow_admits(other.allow_, rule)) add_rule(both.allow_, rule);
  }
  for (const auto& rule : other.allow_) {
    if (allow_admits(allow_, rule)) add_rule(both.allow_, rule);
  }
  // Lists with nothing in common must admit nothing, where an empty list would admit all.
  for (const auto& rule : other.allow_) {
    if (restricts(both.allow_, is_range(rule))) continue;
    add_rule(both.allow_, rule);
    add_rule(both.deny_, rule);
  }
  return both;
}

}  // namespace starflow
