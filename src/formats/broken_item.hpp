// Where a broken JSON value ends. A parser stops at the fault, and cannot say where the next item starts.
#pragma once

#include <string>

#include "formats/byte_window.hpp"

namespace starflow {

/// Follows the strings and brackets of text that may not be JSON, in bounded memory.
class Brackets {
 public:
  void feed(int byte);

  std::size_t depth() const { return open_.size() + uncounted_; }
  bool in_string() const { return in_string_; }
  /// The last byte outside strings that is not white space.
  int last() const { return last_; }
  /// Whether JSON allows an object or array to start here.
  bool value_may_start() const;

 private:
  void close(char opener);

  std::string open_;
  std::size_t uncounted_ = 0;
  int last_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

struct Extent {
  std::string bytes;
  /// More than the size of `bytes` when they are cut.
  std::size_t length = 0;
};

/// Moves past one item of at least one byte, whose brackets cannot be trusted, and keeps its first
/// `max_bytes`.
Extent take_broken(ByteWindow& window, bool in_array, std::size_t max_bytes);

}  // namespace starflow
