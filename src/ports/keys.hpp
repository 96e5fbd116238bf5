#pragma once

#include <string_view>

#include "ports/store.hpp"

namespace starflow {

/// What a Query matches a record by. An empty key matches no filter.
struct Keys {
  std::string_view dataset;
  std::string_view dtype;
  std::string_view actor;
  std::string_view type;
  std::string_view trace;
  std::string_view link;
  Millis at = 0;
};

/// The keys point into `body`.
Keys keys_of(Table table, const Document& body);

}  // namespace starflow
