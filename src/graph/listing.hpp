#pragma once

#include <optional>
#include <string>

#include "model/time.hpp"
#include "starflow/document.hpp"

namespace starflow {

struct Paging {
  std::string after;
  std::size_t limit = 100;
  /// Leaves out what is older.
  std::optional<Millis> since;
};

/// One page of a list. It may be short, even empty, and still have a `next`.
struct Listing {
  json::array items;
  /// Empty on the last page.
  std::string next;
};

[[noreturn]] void throw_bad_cursor();

/// Unix seconds, an RFC 3339 time, a date, or an age such as "2h" or "7d". Throws Invalid.
Millis parse_since(std::string_view text, Millis now);

}  // namespace starflow
