#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "model/json.hpp"

namespace starflow {
namespace {

bool needs_escape(char byte) {
  return static_cast<unsigned char>(byte) < 0x20 || byte == '"' || byte == '\\';
}

// The same, eight bytes at a time.
bool any_needs_escape(std::string_view text) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  if (text.size() < sizeof kOnes) return std::ranges::any_of(text, needs_escape);
  const auto below = [](std::uint64_t word, std::uint64_t limit) { return (word - kOnes * limit) & ~word; };
  std::uint64_t found = 0;
  for (std::size_t at = 0; at < text.size(); at += sizeof kOnes) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + std::min(at, text.size() - sizeof word), sizeof word);
    found |= below(word, 0x20) | below(word ^ (kOnes * '"'), 1) | below(word ^ (kOnes * '\\'), 1);
  }
  return (found & (kOnes * 0x80)) != 0;
}

// Most of a document is short pieces, which are gathered here so that the string grows by few appends.
class JsonWriter {
 public:
  JsonWriter(std::string& out, bool canonical) : out_(out), canonical_(canonical) {}

  template <class Value>
  void write_all(const Value& value) {
    write(value);
    flush();
  }

 private:
  static constexpr std::size_t kLongestPiece = 48;

  void write(const json::value& value) {
    switch (value.kind()) {
      case json::kind::null:
        return put("null");
      case json::kind::bool_:
        return put(value.get_bool() ? "true" : "false");
      case json::kind::int64:
        return put_number(value.get_int64());
      case json::kind::uint64:
        return put_number(value.get_uint64());
      case json::kind::double_:
        return put_double(value.get_double());
      case json::kind::string:
        return write(std::string_view(value.get_string()));
      case json::kind::array:
        return write_list('[', value.get_array(), ']');
      case json::kind::object:
        return write(value.get_object());
    }
  }

  void write(const Document& object) {
    if (!canonical_) return write_list('{', object, '}');
    std::vector<const json::key_value_pair*> members;
    members.reserve(object.size());
    for (const auto& member : object) members.push_back(&member);
    std::ranges::sort(members, {}, [](const auto* member) { return std::string_view(member->key()); });
    write_list('{', members, '}');
  }

  void write(const json::key_value_pair* member) { write(*member); }

  void write(const json::key_value_pair& member) {
    write(std::string_view(member.key()));
    put(':');
    write(member.value());
  }

  void write(std::string_view text) {
    put('"');
    while (!text.empty()) {
      const std::string_view piece = text.substr(0, kLongestPiece);
      if (any_needs_escape(piece)) {
        for (const char byte : piece) put_escaped(byte);
      } else {
        put(piece);
      }
      text.remove_prefix(piece.size());
    }
    put('"');
  }

  template <class Items>
  void write_list(char open, const Items& items, char close) {
    put(open);
    bool first = true;
    for (const auto& item : items) {
      if (!std::exchange(first, false)) put(',');
      write(item);
    }
    put(close);
  }

  void put_escaped(char byte) {
    if (!needs_escape(byte)) return put(byte);
    put('\\');
    if (const auto known = std::string_view("\"\\\n\r\t").find(byte); known != std::string_view::npos)
      return put("\"\\nrt"[known]);
    put(byte < 0x10 ? "u000" : "u001");
    put("0123456789abcdef"[byte & 0xf]);
  }

  template <class Number>
  void put_number(Number number) {
    make_room();
    at_ = std::to_chars(at_, at_ + kLongestPiece, number).ptr;
  }

  void put_double(double number) {
    if (!std::isfinite(number)) return put("null");
    if (canonical_ && std::abs(number) < 0x1p63 && std::trunc(number) == number)
      return put_number(static_cast<std::int64_t>(number));
    std::array<char, kLongestPiece> digits{};
    const std::string_view text(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
    const std::size_t exponent = std::min(text.find('e'), text.size());
    // A whole number needs a fraction to read back as a double. So does a subnormal for CouchDB, which reads
    // "3e-322" as a product, and rounds.
    const bool needs_fraction = exponent == text.size() || std::fpclassify(number) == FP_SUBNORMAL;
    put(text.substr(0, exponent));
    if (needs_fraction && text.find('.') == std::string_view::npos) put(".0");
    put(text.substr(exponent));
  }

  void put(char byte) {
    make_room();
    *at_++ = byte;
  }

  void put(std::string_view piece) {
    make_room();
    at_ = std::ranges::copy(piece, at_).out;
  }

  void make_room() {
    if (at_ + kLongestPiece > buffer_.end()) flush();
  }

  void flush() {
    out_.append(buffer_.data(), at_ - buffer_.data());
    at_ = buffer_.data();
  }

  std::string& out_;
  bool canonical_;
  std::array<char, 2048> buffer_;
  char* at_ = buffer_.data();
};

}  // namespace

void append_json_string(std::string& out, std::string_view text) { JsonWriter(out, false).write_all(text); }
void append_json(std::string& out, const Document& object) { JsonWriter(out, false).write_all(object); }
void append_json(std::string& out, const json::value& value) { JsonWriter(out, false).write_all(value); }
void append_canonical_json(std::string& out, const Document& object) {
  JsonWriter(out, true).write_all(object);
}
void append_canonical_json(std::string& out, const json::value& value) {
  JsonWriter(out, true).write_all(value);
}

std::string to_json(const json::value& value) {
  std::string out;
  append_json(out, value);
  return out;
}

std::string to_json(const Document& object) {
  std::string out;
  append_json(out, object);
  return out;
}

}  // namespace starflow
