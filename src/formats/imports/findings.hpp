#pragma once

#include <string>
#include <string_view>

#include "model/indicator.hpp"

namespace starflow {

/// What a reader finds in a file. `details` are for the relation: where it stood, and what stood with it.
class Findings {
 public:
  virtual ~Findings() = default;

  /// Of the repeats of one indicator, the first has its details kept.
  virtual void found(const Indicator& indicator, const Document& details) = 0;
  /// Both have been found.
  virtual void related(const Indicator& source, std::string_view predicate, const Indicator& target,
                       const Document& details) = 0;
  /// Something that has no dtype here, by the file's own name for its type.
  virtual void skipped(std::string_view type) = 0;
  /// Something that was meant as an indicator and is none. `line` is 0 where the format has no lines.
  virtual void rejected(std::size_t line, std::string_view why) = 0;
};

}  // namespace starflow
