// Stored records name their members once, in a function that is called with a FieldWriter or a FieldReader.
// Most members are empty most of the time, and are then left out.
#pragma once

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

struct FieldReader {
  void operator()(std::string_view key, std::string& value) const {
    if (const auto text = string_at(body, key); !text.empty()) value = text;
  }
  void operator()(std::string_view key, bool& value) const { value = flag_at(body, key); }
  void operator()(std::string_view key, std::int64_t& value) const { value = integer_at(body, key); }
  void operator()(std::string_view key, std::size_t& value) const {
    value = static_cast<std::size_t>(integer_at(body, key));
  }
  void operator()(std::string_view key, Document& value) const { value = object_at(body, key); }
  void operator()(std::string_view key, TextList auto& values) const {
    for (const auto& value : array_at(body, key)) values.insert(values.end(), std::string(value.as_string()));
  }
  void operator()(std::string_view key, std::map<std::string, std::int64_t, std::less<>>& counts) const {
    for (const auto& count : object_at(body, key)) counts[count.key()] = count.value().as_int64();
  }

  const Document& body;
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
