// Stored records name their members once, in a function that is called with a FieldWriter or a FieldReader.
// Most members are empty most of the time, and are then left out.
#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/json.hpp"

namespace starflow {

template <class Texts>
concept TextList = std::same_as<typename Texts::value_type, std::string>;

struct FieldWriter {
  void operator()(std::string_view key, std::string_view value) {
    if (!value.empty()) body.emplace(key, value);
  }
  template <std::integral Number>
  void operator()(std::string_view key, Number value) {
    if (value != Number{}) body.emplace(key, value);
  }
  template <std::same_as<Document> Object>
  void operator()(std::string_view key, const Object& value) {
    if (!value.empty()) body.emplace(key, value);
  }
  void operator()(std::string_view key, const TextList auto& values) {
    if (!values.empty()) body.emplace(key, json::array(values.begin(), values.end(), body.storage()));
  }
  void operator()(std::string_view key, const std::map<std::string, std::int64_t, std::less<>>& counts) {
    if (!counts.empty()) body.emplace(key, Document(counts.begin(), counts.end()));
  }

  Document body;
};

/// Leaves a value as it is if the body has no such member.
class FieldReader {
 public:
  explicit FieldReader(const Document& body) : body_(body) {
    for (const auto& member : body) present_.set(slot_of(member.key()));
  }

  void operator()(std::string_view key, auto& value) const {
    if (present_.test(slot_of(key))) read(key, value);
  }

 private:
  static std::size_t slot_of(std::string_view key) {
    return key.empty() ? 0 : (key.size() * 37 + key.front() * std::size_t{11} + key.back()) % kSlots;
  }

  void read(std::string_view key, std::string& value) const {
    if (const auto text = string_at(body_, key); !text.empty()) value = text;
  }
  void read(std::string_view key, bool& value) const {
    if (body_.contains(key)) value = flag_at(body_, key);
  }
  void read(std::string_view key, std::int64_t& value) const { value = integer_at(body_, key, value); }
  void read(std::string_view key, std::size_t& value) const {
    value = static_cast<std::size_t>(integer_at(body_, key, static_cast<std::int64_t>(value)));
  }
  void read(std::string_view key, Document& value) const {
    if (body_.contains(key)) value = object_at(body_, key);
  }
  void read(std::string_view key, TextList auto& values) const {
    for (const auto& value : array_at(body_, key))
      values.insert(values.end(), std::string(value.as_string()));
  }
  void read(std::string_view key, std::map<std::string, std::int64_t, std::less<>>& counts) const {
    for (const auto& count : object_at(body_, key)) counts[count.key()] = count.value().as_int64();
  }

  static constexpr std::size_t kSlots = 256;
  const Document& body_;
  /// Most members that are asked for are absent, and this tells so without a search.
  std::bitset<kSlots> present_;
};

/// `fields` is called with the writer or reader, and the value.
Document write_fields(const auto& value, const auto& fields) {
  FieldWriter out{Document(8)};
  fields(out, value);
  return std::move(out.body);
}

template <class Value>
Value read_fields(const Document& body, Value value, const auto& fields) {
  const FieldReader in{body};
  fields(in, value);
  return value;
}

inline std::string text_at(const Document& body, std::string_view key) {
  return std::string(string_at(body, key));
}

/// Throws for a word that is not among `names`, which are in the enum's order.
template <class Enum, class Names>
Enum enum_named(const Names& names, std::string_view name) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  throw std::runtime_error(std::string("a stored record holds the unknown word ").append(name));
}

}  // namespace starflow
