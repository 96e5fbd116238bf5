#include "formats/byte_window.hpp"

#include <fmt/core.h>

#include <cstring>

#include "model/error.hpp"

namespace starflow {
namespace {

constexpr std::size_t kReadBytes = std::size_t{64} << 10U;
constexpr std::size_t kMaxBlanks = 4096;

}  // namespace

bool ByteWindow::has_at(std::size_t offset, std::string_view text) {
  for (const char expected : text) {
    if (peek(offset++) != static_cast<unsigned char>(expected)) return false;
  }
  return true;
}

std::size_t ByteWindow::after_blanks(std::size_t offset) {
  const std::size_t limit = offset + kMaxBlanks;
  while (offset < limit && is_blank(peek(offset))) ++offset;
  return offset;
}

std::size_t ByteWindow::line_end(std::size_t offset, std::size_t limit) {
  while (offset < limit && !ends_line(peek(offset))) ++offset;
  return offset;
}

void ByteWindow::skip(std::size_t count) {
  for (; count > 0; --count) {
    const char byte = buffer_[begin_++];
    if (byte == '\r' || (byte == '\n' && !after_carriage_return_)) ++line_;
    column_ = is_line_break(byte) ? 0 : column_ + 1;
    after_carriage_return_ = byte == '\r';
  }
}

void ByteWindow::skip_in_line(std::size_t count) {
  begin_ += count;
  column_ += count;
  if (count > 0) after_carriage_return_ = false;
}

bool ByteWindow::skip_byte_order_mark() {
  if (!has_at(0, kByteOrderMark)) return false;
  begin_ += kByteOrderMark.size();
  return true;
}

bool ByteWindow::fill() {
  if (ended_) return false;
  if (item_bytes_ > longest_item_) {
    throw TooLarge(fmt::format("line {}: a line or item goes on past {} MiB, so the rest is not read",
                               item_line_, longest_item_ >> 20U));
  }
  if (begin_ > 0) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= begin_;
    begin_ = 0;
  }
  if (buffer_.size() < end_ + kReadBytes) buffer_.resize(end_ + kReadBytes);
  const std::size_t count = source_({buffer_.data() + end_, kReadBytes});
  end_ += count;
  item_bytes_ += count;
  short_read_ = count < kReadBytes;
  ended_ = count == 0;
  return !ended_;
}

}  // namespace starflow
