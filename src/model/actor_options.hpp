#pragma once

#include <string>
#include <vector>

#include "starflow/document.hpp"

namespace starflow {

/// An actor's options, or a table within them. Each read throws UsageError if the value does not fit.
class ActorOptions {
 public:
  /// `owner` is what messages call the table.
  ActorOptions(const Document& values, std::string owner) : values_(values), owner_(std::move(owner)) {}

  void allow_only(const std::vector<std::string_view>& keys) const;
  /// Required, and not empty.
  std::string word(std::string_view key) const;
  /// Empty when absent; a list that is given must hold something.
  std::vector<std::string> words(std::string_view key) const;
  bool flag(std::string_view key) const;
  bool has(std::string_view key) const { return values_.contains(key); }
  const json::value& at(std::string_view key) const { return values_.at(key); }
  double number(std::string_view key, double fallback, double least, double most) const;
  int whole(std::string_view key, int fallback, int least, int most) const;

  [[noreturn]] void refuse(std::string_view key, std::string_view requirement) const;

 private:
  const Document& values_;
  std::string owner_;
};

}  // namespace starflow
