#include "formats/broken_item.hpp"

namespace starflow {
namespace {

constexpr std::size_t kTrackedDepth = 1024;
constexpr std::size_t kMaxGapBytes = std::size_t{64} << 10U;

// A broken item ends where its layout says: with its line in JSON Lines, or where the indentation returns to
// that of its first line. Only inside a line of an array do the brackets decide.
class BrokenItem {
 public:
  BrokenItem(ByteWindow& window, bool in_array, std::size_t max_bytes)
      : window_(window),
        in_array_(in_array),
        max_bytes_(max_bytes),
        first_byte_(window.peek()),
        margin_(in_array || first_byte_ == '{' ? window.column() : 0) {}

  Extent take() {
    take_byte();
    while (take_rest_of_line() && !ends_with_line()) {
      const NextLine next = look_at_next_line();
      if (!continues_on(next)) break;
      if (!several_lines_) {
        // The first line may start with more than the item, as in `[{` or `}, {`.
        flat_ = next.indent == 0;
        if (next.indent <= margin_ && next.first != '}') margin_ = flat_ ? 0 : next.indent - 1;
      }
      several_lines_ = true;
      at_margin_ = next.indent <= margin_;
      for (std::size_t i = 0; i <= next.offset; ++i) take_byte();
      if (at_margin_ && next.first == '}' && (!flat_ || brackets_.depth() == 0)) {
        if (!in_array_ && !is_one_of(window_.peek(window_.after_blanks(0)), "{[")) take_rest_of_line();
        break;
      }
    }
    return std::move(extent_);
  }

 private:
  struct NextLine {
    std::size_t offset = 0;
    std::size_t indent = 0;
    int first = kEndOfInput;
  };

  void take_byte() {
    const int byte = window_.peek();
    brackets_.feed(byte);
    if (extent_.length++ < max_bytes_) extent_.bytes += static_cast<char>(byte);
    window_.skip();
  }

  // False if the item ends before the line does.
  bool take_rest_of_line() {
    for (int byte = window_.peek(); !ends_line(byte); byte = window_.peek()) {
      if (!brackets_.in_string() && ends_before(byte)) return false;
      take_byte();
    }
    return true;
  }

  bool ends_before(int byte) {
    if (!at_margin_) return false;
    if (!in_array_)
      return first_byte_ == '{' && byte == '{' && brackets_.depth() == 0 && brackets_.last() == '}';
    if (brackets_.depth() == 0) return byte == ']' || (byte == ',' && !member_follows());
    // An element that lacks its closing brace: no member starts with a brace.
    return byte == ',' && first_byte_ == '{' && brackets_.depth() == 1 &&
           window_.peek(window_.after_blanks(1)) == '{';
  }

  // After a comma: whether a key comes next, so that the element was closed too early.
  bool member_follows() {
    std::size_t offset = window_.after_blanks(1);
    if (window_.peek(offset++) != '"') return false;
    while (offset < kMaxGapBytes && !ends_line(window_.peek(offset)) && window_.peek(offset) != '"') ++offset;
    return window_.peek(offset) == '"' && window_.peek(window_.after_blanks(offset + 1)) == ':';
  }

  bool ends_with_line() const {
    if (brackets_.depth() > 0 || (several_lines_ && !flat_)) return false;
    const bool member_of_lost_object = first_byte_ == '"' && brackets_.last() == ',';
    return !member_of_lost_object;
  }

  NextLine look_at_next_line() {
    NextLine next;
    for (; next.offset < kMaxGapBytes; ++next.offset) {
      const int byte = window_.peek(next.offset);
      if (!is_blank(byte) && !is_line_break(byte)) {
        next.first = byte;
        break;
      }
      next.indent = is_blank(byte) ? next.indent + 1 : 0;
    }
    return next;
  }

  bool continues_on(const NextLine& next) const {
    if (next.first == kEndOfInput) return false;
    const bool indented = next.indent > margin_;
    const bool opens = is_one_of(next.first, "{[");
    if (!several_lines_) {
      if (opens) return indented && brackets_.value_may_start();
      return next.first == '"' || next.first == '}' || (next.indent > 0 && (indented || next.first != ']'));
    }
    if (indented) return true;
    if (opens) return flat_ && brackets_.value_may_start();
    return next.first != ']' || flat_ || !in_array_;
  }

  ByteWindow& window_;
  bool in_array_;
  std::size_t max_bytes_;
  int first_byte_;
  std::size_t margin_;
  Brackets brackets_;
  Extent extent_;
  bool several_lines_ = false;
  bool at_margin_ = true;
  // One member a line, with no indentation.
  bool flat_ = false;
};

}  // namespace

void Brackets::feed(int byte) {
  if (is_line_break(byte)) {
    in_string_ = escaped_ = false;
  } else if (in_string_) {
    in_string_ = escaped_ || byte != '"';
    escaped_ = !escaped_ && byte == '\\';
  } else if (!is_blank(byte)) {
    last_ = byte;
    in_string_ = byte == '"';
    if (byte == '}' || byte == ']') close(byte == '}' ? '{' : '[');
    if (byte != '{' && byte != '[') return;
    if (open_.size() < kTrackedDepth) {
      open_ += static_cast<char>(byte);
    } else {
      ++uncounted_;
    }
  }
}

void Brackets::close(char opener) {
  if (uncounted_ > 0) {
    --uncounted_;
  } else if (const auto match = open_.rfind(opener); match != std::string::npos) {
    open_.resize(match);
  }
}

bool Brackets::value_may_start() const {
  if (in_string_ || open_.empty()) return false;
  return open_.back() == '{' ? last_ == ':' : last_ == '[' || last_ == ',';
}

Extent take_broken(ByteWindow& window, bool in_array, std::size_t max_bytes) {
  return BrokenItem(window, in_array, max_bytes).take();
}

}  // namespace starflow
