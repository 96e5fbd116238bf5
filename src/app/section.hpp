#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "model/time.hpp"
#include "starflow/document.hpp"

namespace starflow {

/// One table of settings. Each read throws UsageError, naming the key, if the value is of the wrong kind.
class Section {
 public:
  /// Throws UsageError if `values` has a key that is not among `keys`. `name` is empty at the top level.
  Section(const Document& values, std::string name, const std::vector<std::string_view>& keys);

  bool has(std::string_view key) const { return values_.contains(key); }
  const json::value& at(std::string_view key) const { return values_.at(key); }
  const Document& values() const { return values_; }
  const std::string& name() const { return name_; }
  std::string text(std::string_view key, std::string_view fallback = {}) const;
  std::vector<std::string> texts(std::string_view key, std::vector<std::string> fallback = {}) const;
  bool flag(std::string_view key, bool fallback) const;
  std::int64_t whole(std::string_view key, std::int64_t fallback, std::int64_t least,
                     std::int64_t most) const;
  /// A list that is not empty.
  std::vector<std::int64_t> wholes(std::string_view key, std::vector<std::int64_t> fallback,
                                   std::int64_t least, std::int64_t most) const;
  double number(std::string_view key, double fallback, double least) const;
  /// Seconds, or text such as "30d".
  Millis span(std::string_view key, Millis fallback, Millis least) const;
  const Document& table(std::string_view key) const;
  Section section(std::string_view key, const std::vector<std::string_view>& keys) const;
  /// Of a list of tables.
  std::vector<Section> sections(std::string_view key, const std::vector<std::string_view>& keys) const;

  [[noreturn]] void refuse(std::string_view key, std::string_view requirement) const;

 private:
  std::string path(std::string_view key) const;

  const Document& values_;
  std::string name_;
};

}  // namespace starflow
