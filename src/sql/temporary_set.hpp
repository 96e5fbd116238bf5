#pragma once

#include <functional>
#include <vector>

#include "sql/connection.hpp"

namespace starflow {

/// A set of any size in constant memory, as a table in a temporary file. Throws Unavailable if that file
/// cannot be written.
class TemporarySet {
 public:
  TemporarySet();
  /// False if it was there.
  bool insert(std::string_view text);
  bool contains(std::string_view text);
  /// In the order in which they came.
  void for_each(const std::function<void(const std::string&)>& visit);
  /// The same, up to a thousand at a time. `visit` may insert more, which it then gets too.
  void for_each_part(const std::function<void(const std::vector<std::string>&)>& visit);
  std::int64_t size() const { return size_; }

 private:
  std::int64_t size_ = 0;
  sqlite::Connection connection_{""};
};

/// The same, with a text for each member.
class TemporaryMap {
 public:
  TemporaryMap();
  void set(std::string_view key, std::string_view value);
  /// Empty if it was not set.
  std::string get(std::string_view key);

 private:
  sqlite::Connection connection_{""};
};

/// A set of 64-bit digests, which is several times as fast. It keeps up to 12 MiB of them in memory.
class TemporaryDigests {
 public:
  TemporaryDigests();
  /// False if it was there.
  bool insert(std::uint64_t digest);

 private:
  sqlite::Connection connection_{""};
};

}  // namespace starflow
