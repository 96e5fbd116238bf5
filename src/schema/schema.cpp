#include "schema/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/json.hpp"
#include "model/text.hpp"
#include "schema/date_time.hpp"
#include "schema/rules.hpp"

namespace starflow {
namespace schema {
namespace {

// What is checked. A whole Document has an `object` and no `value`.
struct Subject {
  explicit Subject(const json::value& any) : value(&any), object(any.if_object()) {}
  explicit Subject(const Document& document) : object(&document) {}

  const json::value* value = nullptr;
  const Document* object;
};

// Every check takes a pointer to one. Null asks for the verdict alone, which allocates nothing.
struct Failure {
  // Relative to the value checked: it grows at the front as the checks return.
  std::string path;
  std::string rule;
  // Set when the fault is no more than the type.
  std::optional<unsigned> wanted_types;
};

template <class Describe>
bool fail(Failure* failure, Describe describe) {
  if (failure != nullptr) failure->rule = describe();
  return false;
}

bool fail_in_member(Failure* failure, std::string_view name) {
  if (failure != nullptr) failure->path.insert(0, member_step(name));
  return false;
}

bool fail_on_type(Failure* failure, unsigned wanted, Subject subject, std::string_view keyword) {
  return fail(failure, [&] {
    failure->wanted_types = wanted;
    if (wanted == 0) return fmt::format("is not allowed ({})", keyword);
    std::vector<std::string_view> phrases;
    for (const auto& type : kTypeNames) {
      if ((wanted & type.bit) != 0) phrases.push_back(type.phrase);
    }
    return fmt::format("must be {}, not {} ({})", join(phrases, " or "),
                       subject.object != nullptr ? "an object" : kind_name(*subject.value), keyword);
  });
}

std::string shown(const json::value& value) { return printable(to_json(value), 200); }

unsigned types_of(Subject subject) {
  if (subject.object != nullptr) return kObject;
  const auto& value = *subject.value;
  if (value.is_string()) return kString;
  if (value.is_array()) return kArray;
  if (value.is_double() && value.get_double() != std::floor(value.get_double())) return kNumber;
  if (value.is_number()) return kNumber | kInteger;
  return value.is_bool() ? kBoolean : kNull;
}

bool equals(Subject subject, const json::value& wanted) {
  if (subject.value != nullptr) return same_value(*subject.value, wanted);
  const auto* members = wanted.if_object();
  const auto is_matched = [&](const json::key_value_pair& member) {
    return members->contains(member.key()) && same_value(member.value(), members->at(member.key()));
  };
  return members != nullptr && members->size() == subject.object->size() &&
         std::ranges::all_of(*subject.object, is_matched);
}

// `applied_by` is the keyword to blame if the rules are the schema `false`.
bool check(const Rules& rules, Subject subject, Failure* failure, std::string_view applied_by = "false");

bool check_count(CountRange range, std::size_t count, std::string_view unit, std::string_view keyword,
                 Failure* failure) {
  if (count >= range.least && count <= range.most) return true;
  return fail(failure, [&] {
    const bool few = count < range.least;
    const auto bound = few ? range.least : range.most;
    return fmt::format("must have at {} {} {}{} ({}{})", few ? "least" : "most", bound, unit,
                       bound == 1 ? "" : "s", few ? "min" : "max", keyword);
  });
}

bool check_string(const Rules& rules, std::string_view text, Failure* failure) {
  if (rules.length.least > 0 || text.size() > rules.length.most) {
    if (!check_count(rules.length, character_count(text), "character", "Length", failure)) return false;
  }
  if (rules.date_time && !is_date_time(text)) {
    return fail(failure,
                [] { return "must be an RFC 3339 date-time, such as 2026-01-02T03:04:05Z (format)"; });
  }
  if (rules.pattern && !rules.pattern->found_in(text)) {
    return fail(failure,
                [&] { return fmt::format("must match {} (pattern)", printable(rules.pattern->source())); });
  }
  return true;
}

bool check_number(const Rules& rules, const json::value& value, Failure* failure) {
  // A long double holds every 64-bit integer exactly.
  const auto number = value.to_number<long double>();
  if (rules.minimum && number < rules.minimum->to_number<long double>()) {
    return fail(failure, [&] { return fmt::format("must be at least {} (minimum)", shown(*rules.minimum)); });
  }
  if (rules.maximum && number > rules.maximum->to_number<long double>()) {
    return fail(failure, [&] { return fmt::format("must be at most {} (maximum)", shown(*rules.maximum)); });
  }
  return true;
}

bool check_array(const Rules& rules, const json::array& items, Failure* failure) {
  if (!check_count(rules.item_count, items.size(), "item", "Items", failure)) return false;
  for (std::size_t i = 0; rules.items && i < items.size(); ++i) {
    if (check(*rules.items, Subject(items[i]), failure, "items")) continue;
    if (failure != nullptr) failure->path.insert(0, fmt::format("[{}]", i));
    return false;
  }
  return true;
}

bool check_object(const Rules& rules, const Document& object, Failure* failure) {
  for (const auto& name : rules.required) {
    if (object.contains(name)) continue;
    fail(failure, [] { return "is missing (required)"; });
    return fail_in_member(failure, name);
  }
  if (rules.properties.empty() && !rules.additional_properties) return true;
  for (const auto& member : object) {
    const auto found = rules.properties.find(std::string_view(member.key()));
    const bool listed = found != rules.properties.end();
    const auto& inner = listed ? found->second : rules.additional_properties;
    if (inner &&
        !check(*inner, Subject(member.value()), failure, listed ? "properties" : "additionalProperties")) {
      return fail_in_member(failure, member.key());
    }
  }
  return true;
}

bool check_each(const std::vector<RulesPtr>& branches, Subject subject, Failure* failure) {
  return std::ranges::all_of(branches,
                             [&](const auto& branch) { return check(*branch, subject, failure, "allOf"); });
}

bool check_cases(std::string_view key, const Cases& cases, Subject subject, Failure* failure) {
  const auto* selector = subject.object != nullptr ? subject.object->if_contains(key) : nullptr;
  // With nothing to test, every condition holds.
  if (selector == nullptr) return check_each(cases.all, subject, failure);
  if (!selector->is_string()) return true;
  const auto found = cases.by_text.find(std::string_view(selector->get_string()));
  if (found == cases.by_text.end() || std::ranges::all_of(found->second, [&](const Rules* then) {
        return check(*then, subject, failure, "then");
      })) {
    return true;
  }
  return fail(failure, [&] {
    return fmt::format("{} when {} is {}", failure->rule, printable(key), shown(*selector));
  });
}

// A branch for another type is not the one that the author of the value meant, so it is left out.
bool fail_every_branch(const std::vector<RulesPtr>& branches, Subject subject, std::string_view keyword,
                       Failure* failure) {
  if (failure == nullptr) return false;
  unsigned wanted = 0;
  std::vector<Failure> near_misses;
  for (const auto& branch : branches) {
    Failure miss;
    check(*branch, subject, &miss);
    if (miss.path.empty() && miss.wanted_types) {
      wanted |= *miss.wanted_types;
    } else {
      near_misses.push_back(std::move(miss));
    }
  }
  if (near_misses.empty()) return fail_on_type(failure, wanted, subject, keyword);
  if (near_misses.size() == 1) {
    *failure = std::move(near_misses.front());
    return false;
  }
  std::vector<std::string> reasons;
  reasons.reserve(near_misses.size());
  for (const auto& miss : near_misses)
    reasons.push_back(miss.path.empty() ? miss.rule : miss.path + " " + miss.rule);
  failure->rule =
      fmt::format("fits no alternative: {} ({})", printable(join(reasons, "; or "), 600), keyword);
  return false;
}

bool check_alternatives(const Rules& rules, Subject subject, Failure* failure) {
  const auto fits = [&](const RulesPtr& branch) { return check(*branch, subject, nullptr); };
  if (!rules.any_of.empty() && std::ranges::none_of(rules.any_of, fits)) {
    return fail_every_branch(rules.any_of, subject, "anyOf", failure);
  }
  if (rules.negated && fits(rules.negated))
    return fail(failure, [] { return "has a form that is ruled out (not)"; });
  if (rules.one_of.empty()) return true;
  const auto fitting = std::ranges::count_if(rules.one_of, fits);
  if (fitting == 0) return fail_every_branch(rules.one_of, subject, "oneOf", failure);
  return fitting == 1 ||
         fail(failure, [&] { return fmt::format("must fit one alternative, but fits {} (oneOf)", fitting); });
}

bool check_general(const Rules& rules, Subject subject, Failure* failure) {
  if (rules.constant && !equals(subject, *rules.constant)) {
    return fail(failure, [&] { return fmt::format("must be {} (const)", shown(*rules.constant)); });
  }
  if (rules.choices &&
      std::ranges::none_of(*rules.choices, [&](const auto& choice) { return equals(subject, choice); })) {
    return fail(failure, [&] { return fmt::format("must be one of {} (enum)", shown(*rules.choices)); });
  }
  if (!check_each(rules.all_of, subject, failure)) return false;
  for (const auto& [key, cases] : rules.cases_by_key) {
    if (!check_cases(key, cases, subject, failure)) return false;
  }
  if (!check_alternatives(rules, subject, failure)) return false;
  if (!rules.condition) return true;
  const bool holds = check(*rules.condition, subject, nullptr);
  const auto& branch = holds ? rules.then : rules.otherwise;
  if (!branch || check(*branch, subject, failure, holds ? "then" : "else")) return true;
  return fail(failure, [&] {
    return failure->rule + (holds ? " when the \"if\" holds" : " unless the \"if\" holds");
  });
}

bool check(const Rules& rules, Subject subject, Failure* failure, std::string_view applied_by) {
  const auto types = types_of(subject);
  if ((rules.types & types) == 0)
    return fail_on_type(failure, rules.types, subject, rules.types == 0 ? applied_by : "type");
  if (types == kObject && !check_object(rules, *subject.object, failure)) return false;
  if (types == kString && !check_string(rules, subject.value->get_string(), failure)) return false;
  if (types == kArray && !check_array(rules, subject.value->get_array(), failure)) return false;
  if ((types & kNumber) != 0 && !check_number(rules, *subject.value, failure)) return false;
  return !rules.general || check_general(rules, subject, failure);
}

std::optional<std::string> first_violation(const Rules& rules, Subject subject) {
  Failure failure;
  if (check(rules, subject, &failure)) return std::nullopt;
  return fmt::format("${}: {}", failure.path, failure.rule);
}

}  // namespace
}  // namespace schema

Schema::Schema(const json::value& definition) : rules_(schema::compile(definition)) {}

std::optional<std::string> Schema::violation(const json::value& value) const {
  return schema::first_violation(*rules_, schema::Subject(value));
}

std::optional<std::string> Schema::violation(const Document& document) const {
  return schema::first_violation(*rules_, schema::Subject(document));
}

}  // namespace starflow
