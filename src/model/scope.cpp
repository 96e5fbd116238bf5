#include "model/scope.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/plain_text.hpp"
#include "model/text.hpp"
#include "model/tlp.hpp"

namespace starflow {
namespace {

using Rules = std::vector<Place>;

// A scope is copied into every derived document.
constexpr std::size_t kMostRules = 1000;

// For places that are not ranges.
bool name_covers(std::string_view outer, std::string_view inner) {
  if (outer == inner) return true;
  if (outer.starts_with("*.")) outer.remove_prefix(2);
  return inner.size() > outer.size() && inner.ends_with(outer) &&
         inner[inner.size() - outer.size() - 1] == '.';
}

// A range may take several rules to cover.
bool are_covering(const Rules& rules, const Place& place) {
  if (!place.range)
    return std::ranges::any_of(
        rules, [&](const Place& rule) { return !rule.range && name_covers(rule.text, place.text); });
  for (std::optional<AddressRange> rest = place.range; rest;) {
    const auto rule = std::ranges::find_if(rules, [&](const Place& each) {
      const auto both = each.range ? each.range->overlap(*rest) : std::nullopt;
      return both && both->first == rest->first;
    });
    if (rule == rules.end() || !rule->range) return false;
    rest = rest->after(*rule->range);
  }
  return true;
}

bool restricts(const Rules& rules, bool addresses) {
  return std::ranges::count(rules, addresses, &Place::is_of_addresses) > 0;
}

Place parse_rule(std::string_view text, bool allows) {
  const std::string plain = plain_value(text);
  if (const auto range = AddressRange::parse(plain)) return Place::of(*range);
  if (auto asn = parse_asn(plain)) return {std::move(*asn)};
  const bool is_wild = plain.starts_with("*.");
  const std::string_view name = std::string_view(plain).substr(plain.starts_with('.') ? 1 : 0);
  // "192.0.2.20-10" would pass for a domain.
  const auto host = name.find('/') == std::string_view::npos ? parse_host(name) : std::nullopt;
  if (host && !parse_asn(host->name) &&
      (host->is_address ? !is_wild : !consists_of(host->name, "0123456789.-")))
    return is_wild && allows ? Place{"*." + host->name} : Place::of(*host);
  throw Invalid(
      fmt::format("the scope rule \"{}\" is not a domain, an address, a CIDR block, a range or an AS number",
                  printable(text)));
}

void add_rule(Rules& rules, Place rule) {
  const auto place = std::ranges::lower_bound(rules, rule.text, {}, &Place::text);
  if (place == rules.end() || *place != rule) rules.insert(place, std::move(rule));
}

// Adds the parts of `rule` that `others` allow too.
void add_common(Rules& both, const Place& rule, const Rules& others) {
  if (!restricts(others, rule.is_of_addresses()) || are_covering(others, rule)) return add_rule(both, rule);
  for (const Place& other : others) {
    if (const auto common = rule.range && other.range ? rule.range->overlap(*other.range) : std::nullopt)
      add_rule(both, Place::of(*common));
  }
}

json::array texts_of(const Rules& rules) {
  json::array texts;
  for (const Place& rule : rules) texts.emplace_back(rule.text);
  return texts;
}

}  // namespace

void Scope::allow(std::string_view rule) { add_rule(allow_, parse_rule(rule, true)); }
void Scope::deny(std::string_view rule) { add_rule(deny_, parse_rule(rule, false)); }

Scope Scope::from_json(const Document& scope) {
  Scope parsed;
  for (const auto& member : scope) {
    if (member.key() == "passive") {
      if (!member.value().is_bool()) throw Invalid("scope.passive must be true or false");
      parsed.passive = member.value().get_bool();
      continue;
    }
    if (member.key() == "tlp") {
      parsed.tlp = tlp_level(string_at(scope, "tlp"));
      if (parsed.tlp.empty()) throw Invalid("scope.tlp must be a TLP level, such as \"amber\"");
      continue;
    }
    const bool allows = member.key() == "allow";
    if (!allows && member.key() != "deny") {
      throw Invalid(fmt::format(R"(scope has "allow" and "deny", and "passive" and "tlp", not "{}")",
                                printable(member.key())));
    }
    const auto* rules = member.value().if_array();
    if (rules == nullptr || rules->size() > kMostRules ||
        !std::ranges::all_of(*rules, &json::value::is_string)) {
      throw Invalid(fmt::format("scope.{} must be an array of at most {} rules, those in files included",
                                allows ? "allow" : "deny", kMostRules));
    }
    for (const auto& rule : *rules)
      add_rule(allows ? parsed.allow_ : parsed.deny_, parse_rule(rule.get_string(), allows));
  }
  return parsed;
}

Document Scope::to_json() const {
  Document scope{{"allow", texts_of(allow_)}, {"deny", texts_of(deny_)}};
  if (passive) scope["passive"] = true;
  if (!tlp.empty()) scope["tlp"] = tlp;
  return scope;
}

bool Scope::admits(const Place& place) const {
  const auto denies = [&](const Place& rule) {
    if (rule.range && place.range) return rule.range->overlap(*place.range).has_value();
    return !rule.range && !place.range &&
           (name_covers(rule.text, place.text) ||
            (place.text.starts_with("*.") && name_covers(place.text, rule.text)));
  };
  return std::ranges::none_of(deny_, denies) &&
         (!restricts(allow_, place.is_of_addresses()) || are_covering(allow_, place));
}

bool Scope::admits(const Host& host) const { return admits(Place::of(host)); }

bool Scope::admits(const Subjects& subjects) const {
  const auto has_rules = [&](bool addresses) {
    return restricts(allow_, addresses) || restricts(deny_, addresses);
  };
  return !(subjects.has_unread_name && has_rules(false)) &&
         !(subjects.has_unread_address && has_rules(true)) &&
         std::ranges::all_of(subjects.places, [&](const Place& place) { return admits(place); });
}

bool Scope::denies(const Document& document) const {
  if (deny_.empty()) return false;
  Scope denying;
  denying.deny_ = deny_;
  return !denying.admits(document);
}

void Scope::tighten(std::string_view tlp_level) {
  if (is_above_tlp(tlp_level, tlp)) tlp = tlp_level;
}

Scope Scope::narrowed_by(const Scope& other) const {
  if (other.empty() || other == *this) return *this;
  Scope both;
  both.passive = passive || other.passive;
  both.tlp = stricter_tlp(tlp, other.tlp);
  both.deny_ = deny_;
  for (const auto& rule : other.deny_) add_rule(both.deny_, rule);
  for (const auto& rule : allow_) add_common(both.allow_, rule, other.allow_);
  for (const auto& rule : other.allow_) add_common(both.allow_, rule, allow_);
  // Lists with nothing in common must admit nothing, where an empty list would admit all.
  for (const auto& rule : other.allow_) {
    if (restricts(both.allow_, rule.is_of_addresses())) continue;
    add_rule(both.allow_, rule);
    both.deny(rule.text);
  }
  return both;
}

}  // namespace starflow
