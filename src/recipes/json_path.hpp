#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "starflow/document.hpp"

namespace starflow {

/// A way into JSON: names with dots between, "[]" for each item of a list, and "[0]" or "[-1]" for one. The
/// empty path is the value itself.
class JsonPath {
 public:
  JsonPath() = default;
  /// Throws Invalid.
  explicit JsonPath(std::string_view text);

  /// All that it leads to, but for nulls.
  std::vector<const json::value*> in(const json::value& root) const;
  /// The same as texts: a list gives its items, and an object nothing.
  std::vector<std::string> texts_in(const json::value& root) const;
  bool may_give_several() const;

 private:
  struct Each {};
  std::vector<std::variant<std::string, std::int64_t, Each>> turns_;
};

}  // namespace starflow
