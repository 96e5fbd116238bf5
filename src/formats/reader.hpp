// Splits a stream of bytes into documents or target lines, without holding the stream in memory.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "formats/byte_window.hpp"
#include "formats/probation.hpp"
#include "model/limits.hpp"
#include "starflow/document.hpp"

namespace starflow {

/// The bytes must outlive the source.
ByteSource read_from(std::string_view bytes);
/// "-" is standard input. Throws UsageError, naming the cause; so does the source if a read fails.
ByteSource open_input(const std::string& path);
/// A whole file of settings, such as a schema. Throws UsageError.
std::string read_small_file(const std::filesystem::path& path);
/// Throws as that would.
void check_readable(const std::string& path);

struct InputItem {
  /// Where the item starts, from 1.
  std::size_t line = 0;
  /// As they came. Empty for a fault between items, such as an array that is never closed.
  std::string bytes;
  /// Set, or else `error` says why not.
  std::optional<Document> document;
  std::string error;
  /// `bytes` holds only the first max_request_bytes of the item.
  bool cut = false;
};

/// Reads JSON Lines, arrays of objects and pretty-printed objects, in any mix.
class DocumentReader {
 public:
  DocumentReader(ByteSource source, SizeLimits limits)
      : window_(std::move(source), std::max(ByteWindow::kLongestItem, 2 * limits.max_document_bytes)),
        limits_(limits) {}

  /// Empty at the end. Throws Malformed, once and before any item, if the input is not UTF-8 JSON at all.
  /// Throws TooLarge at an item that seems never to end.
  std::optional<InputItem> next();

 private:
  struct OpenArray {
    std::size_t line = 0;
    /// Of the first element.
    std::optional<std::size_t> column;
    bool comma_due = false;
    bool comma_reported = false;
    /// A broken element may be where the array was cut, and then one error is enough.
    bool after_broken = false;
  };

  std::optional<InputItem> read_item();
  void skip_space();
  bool opens_array();
  std::optional<InputItem> advance_in_array(OpenArray& array);
  std::optional<InputItem> read_whole_line();
  std::optional<InputItem> read_sound();
  InputItem read_broken();

  ByteWindow window_;
  SizeLimits limits_;
  std::optional<OpenArray> array_;
  Probation<InputItem> probation_{"UTF-8 JSON"};
};

struct InputLine {
  std::size_t line = 0;
  /// Without its comment and surrounding spaces. With an error, what was read of the line.
  std::string bytes;
  std::string error;
};

/// Reads a list with one target a line, leaving out blank lines and comments.
class LineReader {
 public:
  static constexpr std::size_t kMaxLineBytes = std::size_t{16} << 10U;

  explicit LineReader(ByteSource source) : window_(std::move(source)) {}

  /// Empty at the end. Throws Malformed, once and before any line, if the input is not UTF-8 text at all.
  /// Throws TooLarge at a line that seems never to end.
  std::optional<InputLine> next();

 private:
  std::optional<InputLine> read_line();

  ByteWindow window_;
  Probation<InputLine> probation_{"UTF-8 text"};
};

}  // namespace starflow
