// One of MISP's warning lists: values that turn up among indicators and are most likely harmless.
#pragma once

#include <memory>
#include <set>
#include <unordered_set>

#include "model/indicator.hpp"

namespace re2 {
class RE2;
}

namespace starflow {

class WarningList {
 public:
  /// Throws Invalid. Leaves out, with a warning, an entry that it cannot use.
  explicit WarningList(const Document& file);

  const std::string& name() const { return name_; }
  /// Thread safe.
  bool holds(const Indicator& value) const;

 private:
  enum class Kind { string, substring, hostname, cidr, regex };

  bool add(std::string_view entry);
  bool holds_name_or_parent(std::string_view name, std::string_view mark) const;
  bool covers(const AddressRange& range) const;

  std::string name_;
  Kind kind_ = Kind::string;
  /// All, if it has none.
  std::optional<std::set<IndicatorType>> types_;
  std::unordered_set<std::string> texts_;
  /// Sorted, and none within another.
  std::vector<AddressRange> ranges_;
  std::vector<std::shared_ptr<const re2::RE2>> patterns_;
};

}  // namespace starflow
