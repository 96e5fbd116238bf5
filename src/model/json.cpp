#include "model/json.hpp"

#include <algorithm>

namespace starflow {
namespace {

long double exact_number(const json::value& value) {
  if (value.is_int64()) return static_cast<long double>(value.get_int64());
  return value.is_uint64() ? static_cast<long double>(value.get_uint64()) : value.get_double();
}

}  // namespace

bool same_value(const json::value& left, const json::value& right) {
  if (left.is_number() && right.is_number()) return exact_number(left) == exact_number(right);
  if (left.is_array() && right.is_array())
    return std::ranges::equal(left.get_array(), right.get_array(), same_value);
  if (!left.is_object() || !right.is_object()) return left == right;
  return left.get_object().size() == right.get_object().size() &&
         std::ranges::all_of(left.get_object(), [&](const auto& member) {
           const auto* other = right.get_object().if_contains(member.key());
           return other != nullptr && same_value(member.value(), *other);
         });
}

std::string_view kind_name(const json::value& value) {
  if (value.is_object()) return "an object";
  if (value.is_array()) return "an array";
  if (value.is_string()) return "a string";
  if (value.is_number()) return "a number";
  return value.is_bool() ? "a boolean" : "null";
}

std::string_view string_at(const Document& object, std::string_view key) {
  const auto* found = object.if_contains(key);
  return found != nullptr && found->is_string() ? std::string_view(found->get_string()) : std::string_view();
}

std::int64_t integer_at(const Document& object, std::string_view key, std::int64_t fallback) {
  const auto* found = object.if_contains(key);
  if (found == nullptr || !found->is_number()) return fallback;
  json::error_code error;
  const auto number = found->to_number<std::int64_t>(error);
  return error ? fallback : number;
}

double number_at(const Document& object, std::string_view key, double fallback) {
  const auto* found = object.if_contains(key);
  return found != nullptr && found->is_number() ? found->to_number<double>() : fallback;
}

bool flag_at(const Document& object, std::string_view key) {
  const auto* found = object.if_contains(key);
  return found != nullptr && found->is_bool() && found->get_bool();
}

const Document& object_at(const Document& object, std::string_view key) {
  static const Document empty;
  const auto* found = object.if_contains(key);
  return found != nullptr && found->is_object() ? found->get_object() : empty;
}

const json::array& array_at(const Document& object, std::string_view key) {
  static const json::array empty;
  const auto* found = object.if_contains(key);
  return found != nullptr && found->is_array() ? found->get_array() : empty;
}

}  // namespace starflow
