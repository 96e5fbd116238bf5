// A look ahead into a stream of bytes, which knows the line it is on.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace starflow {

/// Fills the start of the span and says how far. Blocks for at least one byte; returns 0 at the end.
using ByteSource = std::function<std::size_t(std::span<char>)>;

inline constexpr int kEndOfInput = -1;
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

inline bool is_blank(int byte) { return byte == ' ' || byte == '\t'; }
inline bool is_line_break(int byte) { return byte == '\n' || byte == '\r'; }
inline bool ends_line(int byte) { return is_line_break(byte) || byte == kEndOfInput; }
inline bool is_one_of(int byte, std::string_view set) {
  return byte != kEndOfInput && set.find(static_cast<char>(byte)) != std::string_view::npos;
}

/// Holds the bytes from the current position to the furthest one looked at, so callers bound their offsets.
class ByteWindow {
 public:
  static constexpr std::size_t kLongestItem = std::size_t{128} << 20U;

  explicit ByteWindow(ByteSource source, std::size_t longest_item = kLongestItem)
      : source_(std::move(source)), longest_item_(longest_item) {}

  /// Reading throws TooLarge once it has gone `longest_item` bytes past the last call, so an input always
  /// ends or gives items.
  void begin_item() { item_bytes_ = 0, item_line_ = line_; }

  /// The byte at an offset from the current position, or kEndOfInput. Reads only if it has to.
  int peek(std::size_t offset = 0) {
    while (begin_ + offset >= end_) {
      if (!fill()) return kEndOfInput;
    }
    return static_cast<unsigned char>(buffer_[begin_ + offset]);
  }
  bool has_at(std::size_t offset, std::string_view text);
  /// The offset of the first byte from `offset` on that is no space or tab, looking a bounded way.
  std::size_t after_blanks(std::size_t offset);
  /// The offset at which the line around `offset` ends, or `limit` if that comes first.
  std::size_t line_end(std::size_t offset, std::size_t limit);

  /// Moves past bytes that have been looked at.
  void skip(std::size_t count = 1);
  /// The same, for bytes known to hold no line break.
  void skip_in_line(std::size_t count);
  /// A mark takes up no column.
  bool skip_byte_order_mark();

  /// Valid until the next look ahead.
  std::string_view buffered() const { return {buffer_.data() + begin_, end_ - begin_}; }
  bool source_ended() const { return ended_; }
  /// Whether a look at `offset` would probably have to wait for a slow writer.
  bool would_wait(std::size_t offset) const { return begin_ + offset >= end_ && short_read_; }
  std::size_t line() const { return line_; }
  std::size_t column() const { return column_; }
  bool after_carriage_return() const { return after_carriage_return_; }

 private:
  bool fill();

  ByteSource source_;
  std::size_t longest_item_;
  std::size_t item_bytes_ = 0;
  std::size_t item_line_ = 1;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t line_ = 1;
  std::size_t column_ = 0;
  bool after_carriage_return_ = false;
  bool short_read_ = false;
  bool ended_ = false;
};

}  // namespace starflow
