#pragma once

#include <string>
#include <vector>

#include "starflow/document.hpp"

namespace starflow {

/// The members of a request, checked. All throw Invalid.
class RequestBody {
 public:
  RequestBody(const Document& body, const std::vector<std::string_view>& known);

  bool has(std::string_view key) const { return body_.contains(key); }
  std::string text(std::string_view key) const;
  /// A lone text is a list of one.
  std::vector<std::string> texts(std::string_view key) const;
  bool flag(std::string_view key) const;
  /// The one of these that it has, and which is not empty.
  std::string_view one_of(const std::vector<std::string_view>& keys) const;

 private:
  const Document& body_;
};

}  // namespace starflow
