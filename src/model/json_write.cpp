#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "model/json.hpp"

namespace starflow {
namespace {

template <class Number>
void append_number(std::string& out, Number number) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

void append_double(std::string& out, double number) {
  if (!std::isfinite(number)) {
    out += "null";
    return;
  }
  const std::size_t start = out.size();
  append_number(out, number);
  // So that it reads back as a double.
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
  // CouchDB reads "3e-322" as a product, which rounds, and "3.0e-322" exactly.
  if (std::fpclassify(number) == FP_SUBNORMAL && out.find('.', start) == std::string::npos)
    out.insert(out.find('e', start), ".0");
}

void append_escape(std::string& out, char byte) {
  constexpr std::string_view kPlain = "\"\\\n\r\t";
  constexpr std::string_view kEscaped = "\"\\nrt";
  out += '\\';
  if (const auto known = kPlain.find(byte); known != std::string_view::npos) {
    out += kEscaped[known];
  } else {
    out += byte < 0x10 ? "u000" : "u001";
    out += "0123456789abcdef"[byte & 0xf];
  }
}

template <class Items, class Append>
void append_list(std::string& out, char open, const Items& items, Append append, char close) {
  out += open;
  for (const auto& item : items) {
    append(item);
    out += ',';
  }
  if (!items.empty()) out.pop_back();
  out += close;
}

constexpr auto kNeedsEscape = [] {
  std::array<bool, 256> table{};
  std::fill_n(table.begin(), 0x20, true);
  table['"'] = table['\\'] = true;
  return table;
}();

}  // namespace

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  std::size_t plain_from = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!kNeedsEscape[static_cast<unsigned char>(text[i])]) continue;
    out.append(text, plain_from, i - plain_from);
    append_escape(out, text[i]);
    plain_from = i + 1;
  }
  out.append(text, plain_from);
  out += '"';
}

void append_json(std::string& out, const Document& object) {
  const auto append_member = [&](const json::key_value_pair& member) {
    append_json_string(out, member.key());
    out += ':';
    append_json(out, member.value());
  };
  append_list(out, '{', object, append_member, '}');
}

void append_json(std::string& out, const json::value& value) {
  switch (value.kind()) {
    case json::kind::null:
      out += "null";
      break;
    case json::kind::bool_:
      out += value.get_bool() ? "true" : "false";
      break;
    case json::kind::int64:
      append_number(out, value.get_int64());
      break;
    case json::kind::uint64:
      append_number(out, value.get_uint64());
      break;
    case json::kind::double_:
      append_double(out, value.get_double());
      break;
    case json::kind::string:
      append_json_string(out, value.get_string());
      break;
    case json::kind::array:
      append_list(
          out, '[', value.get_array(), [&](const json::value& item) { append_json(out, item); }, ']');
      break;
    case json::kind::object:
      append_json(out, value.get_object());
      break;
  }
}

void append_canonical_json(std::string& out, const Document& object) {
  std::vector<const json::key_value_pair*> members;
  members.reserve(object.size());
  for (const auto& member : object) members.push_back(&member);
  std::ranges::sort(members, {}, [](const auto* member) { return std::string_view(member->key()); });
  const auto append_member = [&](const json::key_value_pair* member) {
    append_json_string(out, member->key());
    out += ':';
    append_canonical_json(out, member->value());
  };
  append_list(out, '{', members, append_member, '}');
}

void append_canonical_json(std::string& out, const json::value& value) {
  if (const auto* object = value.if_object()) {
    append_canonical_json(out, *object);
  } else if (const auto* array = value.if_array()) {
    append_list(
        out, '[', *array, [&](const json::value& item) { append_canonical_json(out, item); }, ']');
  } else if (const auto* number = value.if_double();
             number != nullptr && std::abs(*number) < 0x1p63 && std::trunc(*number) == *number) {
    append_number(out, static_cast<std::int64_t>(*number));
  } else {
    append_json(out, value);
  }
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
