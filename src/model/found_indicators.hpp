#pragma once

#include <map>

#include "model/indicator.hpp"
#include "starflow/actor.hpp"

namespace starflow {

std::string emit_indicator(const Indicator& indicator, std::string_view predicate, Context& step);

/// What one step has found in texts. A value that it finds again is no further output.
class FoundIndicators {
 public:
  /// Returns the id of each, once. What cannot be taken becomes an event.
  std::vector<std::string> emit_all_in(std::string_view text, std::string_view predicate, Context& step);

 private:
  /// By predicate too. Those past max_fanout are not kept, which bounds it.
  std::map<std::pair<Indicator, std::string>, std::string> ids_;
};

}  // namespace starflow
