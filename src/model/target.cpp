#include "model/target.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/scope.hpp"

namespace starflow {
namespace {

const json::value* given(const Document& target, std::string_view name) {
  const auto* value = field(target, name);
  return value == nullptr || value->is_null() ? nullptr : value;
}

std::optional<Millis> time_in(const Document& target, std::string_view name) {
  const auto* value = is_camel_case(target) ? given(target, name) : nullptr;
  if (value != nullptr && value->is_number()) return seconds_to_millis(value->to_number<double>());
  return value != nullptr && value->is_string() ? parse_time(value->get_string()) : std::nullopt;
}

}  // namespace

bool is_target(const Document& document) { return dtype_of(document) == "target"; }
std::string_view actor_of(const Document& target) { return text(target, "actor"); }

bool is_recurring(const Document& target) {
  const auto* recurring = given(target, "recurring");
  return recurring != nullptr && recurring->is_bool() && recurring->get_bool();
}

bool reports_changes(const Document& target) {
  const auto* asked = field(target, "report_changes");
  return asked != nullptr && *asked == true;
}

Millis delay_of(const Document& target) {
  const auto* delay = given(target, "delay");
  return delay != nullptr && delay->is_number() ? seconds_to_millis(delay->to_number<double>()) : 0;
}

void check_target(const Document& target) {
  if (const auto* actor = given(target, "actor")) {
    if (!actor->is_string()) throw Invalid(fmt::format("actor must be a string, not {}", kind_name(*actor)));
    if (!actor->get_string().empty()) check_name("actor", actor->get_string());
  }
  if (const auto* recurring = given(target, "recurring"); recurring != nullptr && !recurring->is_bool()) {
    throw Invalid(fmt::format("recurring must be true or false, not {}", kind_name(*recurring)));
  }
  if (const auto* delay = given(target, "delay");
      delay != nullptr && (!delay->is_number() || delay->to_number<double>() < 0)) {
    throw Invalid("delay must be a number of seconds, not negative");
  }
  if (is_recurring(target) && delay_of(target) < 1000)
    throw Invalid("a recurring target needs a delay of at least 1 second");
  if (is_recurring(target) && is_transient(target))
    throw Invalid("a recurring target is stored, so it cannot be transient");
  for (const std::string_view name : {"notBefore", "deadline"}) {
    if (is_camel_case(target) && given(target, name) != nullptr && !time_in(target, name))
      throw Invalid(fmt::format("{} must be Unix seconds or an RFC 3339 time", name));
  }
  own_scope_of(target);
}

std::string_view dataset_for_outputs(const Document& input, const Document* named) {
  return dataset_of(named != nullptr && string_at(input, "dataset").empty() ? *named : input);
}

Millis not_before(const Document& target) { return time_in(target, "notBefore").value_or(0); }
bool is_overdue(const Document& target, Millis now) {
  return time_in(target, "deadline").value_or(now) < now;
}

std::string_view scope_id_of(const Document& target) {
  return is_camel_case(target) ? string_at(object_at(target, "scope"), "id") : "";
}

Scope own_scope_of(const Document& target) {
  return scope_id_of(target).empty() ? Scope::from_json(object_at(target, "scope")) : Scope();
}

}  // namespace starflow
