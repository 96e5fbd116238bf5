#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/value_stack.hpp>
#include <charconv>

#include "model/error.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

// Builds a value as Boost's own handler does, but reads doubles from their text: Boost 1.81 is one unit
// off on many 17-digit numbers.
class ExactHandler {
 public:
  static constexpr std::size_t max_object_size = json::object::max_size();
  static constexpr std::size_t max_array_size = json::array::max_size();
  static constexpr std::size_t max_key_size = json::string::max_size();
  static constexpr std::size_t max_string_size = json::string::max_size();
  using Error = json::error_code;
  using Text = json::string_view;

  ExactHandler() : stack_({}, buffer_.data(), buffer_.size()) { stack_.reset(); }
  json::value release() { return stack_.release(); }

  static bool on_document_begin(Error& /*error*/) { return true; }
  static bool on_document_end(Error& /*error*/) { return true; }
  static bool on_object_begin(Error& /*error*/) { return true; }
  static bool on_array_begin(Error& /*error*/) { return true; }
  static bool on_comment_part(Text /*text*/, Error& /*error*/) { return true; }
  static bool on_comment(Text /*text*/, Error& /*error*/) { return true; }
  bool on_object_end(std::size_t size, Error& /*error*/) { return stack_.push_object(size), true; }
  bool on_array_end(std::size_t size, Error& /*error*/) { return stack_.push_array(size), true; }
  bool on_key_part(Text text, std::size_t /*size*/, Error& /*error*/) {
    return stack_.push_chars(text), true;
  }
  bool on_key(Text text, std::size_t /*size*/, Error& /*error*/) { return stack_.push_key(text), true; }
  bool on_string_part(Text text, std::size_t /*size*/, Error& /*error*/) {
    return stack_.push_chars(text), true;
  }
  bool on_string(Text text, std::size_t /*size*/, Error& /*error*/) { return stack_.push_string(text), true; }
  bool on_bool(bool value, Error& /*error*/) { return stack_.push_bool(value), true; }
  bool on_null(Error& /*error*/) { return stack_.push_null(), true; }
  bool on_number_part(Text text, Error& /*error*/) { return number_.append(text), true; }
  bool on_int64(std::int64_t value, Text /*text*/, Error& /*error*/) {
    number_.clear();
    return stack_.push_int64(value), true;
  }
  bool on_uint64(std::uint64_t value, Text /*text*/, Error& /*error*/) {
    number_.clear();
    return stack_.push_uint64(value), true;
  }
  bool on_double(double /*inexact*/, Text text, Error& /*error*/) {
    number_.append(text);
    double value = 0;
    const auto parsed = std::from_chars(number_.data(), number_.data() + number_.size(), value);
    if (parsed.ec != std::errc() || loses_digits(number_)) {
      throw Invalid(
          fmt::format("the number {:.40} fits neither 64 bits nor a double; send it as a string", number_));
    }
    number_.clear();
    return stack_.push_double(value), true;
  }

 private:
  // An integer past 64 bits is kept only when it is round enough to read back the same.
  static bool loses_digits(std::string_view number) {
    if (number.find_first_of(".eE") != std::string_view::npos) return false;
    const auto first = number.find_first_not_of("-0");
    return first != std::string_view::npos && number.find_last_not_of('0') - first >= 15;
  }

  alignas(json::value) std::array<unsigned char, 4096> buffer_;
  json::value_stack stack_;
  std::string number_;
};

}  // namespace

json::value parse_json(std::string_view text, std::size_t max_nesting) {
  json::parse_options options;
  options.max_depth = max_nesting;
  json::basic_parser<ExactHandler> parser(options);
  json::error_code error;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), error);
  if (!error && used == text.size()) return parser.handler().release();

  if (error == json::error::too_deep) {
    throw Invalid(fmt::format("nested deeper than the limit of {} levels (max_nesting)", max_nesting));
  }
  if (!is_utf8(text)) throw Malformed("not JSON: the text is not UTF-8");
  if (error == json::error::incomplete) throw Malformed("not JSON: it ends before the value does");
  throw Malformed(
      fmt::format("not JSON: {} at byte {}", error ? error.message() : "text after the value", used + 1));
}

std::optional<std::pair<json::value, std::size_t>> parse_first_value(
    const std::function<std::string_view(std::size_t offset)>& bytes_from, std::size_t max_nesting) {
  json::parse_options options;
  options.max_depth = max_nesting;
  json::basic_parser<ExactHandler> parser(options);
  for (std::size_t offset = 0;;) {
    const std::string_view bytes = bytes_from(offset);
    json::error_code error;
    std::size_t used = 0;
    try {
      used = parser.write_some(true, bytes.data(), bytes.size(), error);
    } catch (const Invalid&) {
      return std::nullopt;
    }
    if (error || bytes.empty()) return std::nullopt;
    // It has taken the spaces after the value too.
    if (parser.done())
      return std::pair(parser.handler().release(),
                       offset + bytes.substr(0, used).find_last_not_of(" \t\r\n") + 1);
    offset += used;
  }
}

Document parse_object(std::string_view text, std::size_t max_nesting) {
  json::value value = parse_json(text, max_nesting);
  if (!value.is_object()) throw Invalid(fmt::format("expected a JSON object, not {}", kind_name(value)));
  return std::move(value.get_object());
}

}  // namespace starflow
