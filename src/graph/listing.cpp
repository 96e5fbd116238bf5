#include "graph/listing.hpp"

#include <fmt/core.h>

#include <cctype>

#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow {

void throw_bad_cursor() { throw Invalid("after is not a cursor from this list"); }

Millis parse_since(std::string_view text, Millis now) {
  if (const auto span = parse_duration(text))
    return std::isdigit(static_cast<unsigned char>(text.back())) != 0 ? *span : now - *span;
  if (const auto time = parse_time(text)) return *time;
  throw Invalid(fmt::format(
      "since \"{}\" is not Unix seconds, a time such as 2026-01-02T03:04:05Z, a date, or an age such as 7d",
      printable(text)));
}

}  // namespace starflow
