#pragma once

#include <string_view>

namespace starflow {

/// A name in prose that has a known suffix, with the text on either side.
struct BareName {
  std::string_view before;
  /// As it is written.
  std::string_view name;
  std::string_view after;
  bool was_defanged = false;
};

/// Many suffixes are also file extensions or words, so "setup.py" and "System.Net" need telling from domains.
bool reads_as_domain(const BareName& bare);

}  // namespace starflow
