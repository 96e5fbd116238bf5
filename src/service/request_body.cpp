#include "service/request_body.hpp"

#include <fmt/core.h>

#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/map_to.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

std::string checked_text(std::string_view key, const json::value& value) {
  if (!value.is_string() || !is_utf8(value.get_string()))
    throw Invalid(fmt::format("{} must be UTF-8 text", key));
  return std::string(value.get_string());
}

}  // namespace

RequestBody::RequestBody(const Document& body, const std::vector<std::string_view>& known) : body_(body) {
  for (const auto& member : body) {
    if (std::ranges::count(known, std::string_view(member.key())) == 0)
      throw Invalid(
          fmt::format("\"{}\" is unknown; the request takes {}", printable(member.key()), join(known)));
  }
}

std::string RequestBody::text(std::string_view key) const {
  return has(key) ? checked_text(key, body_.at(key)) : "";
}

std::vector<std::string> RequestBody::texts(std::string_view key) const {
  if (has(key) && !body_.at(key).is_array()) return {text(key)};
  return map_to(array_at(body_, key), [&](const json::value& each) { return checked_text(key, each); });
}

bool RequestBody::flag(std::string_view key) const {
  if (has(key) && !body_.at(key).is_bool()) throw Invalid(fmt::format("{} must be true or false", key));
  return flag_at(body_, key);
}

std::string_view RequestBody::one_of(const std::vector<std::string_view>& keys) const {
  const auto is_given = [this](std::string_view key) { return has(key); };
  if (std::ranges::count_if(keys, is_given) != 1) throw Invalid("give exactly one of: " + join(keys));
  const std::string_view key = *std::ranges::find_if(keys, is_given);
  if (trimmed(join(texts(key), ""), " \t\r\n").empty())
    throw Invalid(fmt::format("{} must not be empty", key));
  return key;
}

}  // namespace starflow
