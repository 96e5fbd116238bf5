#pragma once

#include <functional>
#include <string_view>

#include "model/indicator.hpp"

namespace starflow {

struct IndicatorSearch {
  /// Lines count from 0.
  std::function<void(Indicator, std::size_t line)> found;
  /// For what has the shape of an indicator and cannot be taken, with the reason. May be empty.
  std::function<void(std::string_view why, std::size_t line)> doubted;
};

/// Every indicator in prose, a log or markup, in order, with repeats. What is part of a URL or an email
/// address is not given again by itself. Takes linear time.
void find_indicators(std::string_view bytes, const IndicatorSearch& search);

}  // namespace starflow
