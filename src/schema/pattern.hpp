#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace starflow::schema {

/// An ECMA-262 regular expression, matched in linear time.
class Pattern {
 public:
  /// Throws Invalid for a faulty pattern, and for look-around and back-references.
  explicit Pattern(std::string_view source);

  bool found_in(std::string_view text) const;
  const std::string& source() const { return source_; }

 private:
  std::string source_;
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace starflow::schema
