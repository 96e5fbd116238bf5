// The compiled form of a schema.
#pragma once

#include <array>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "schema/pattern.hpp"
#include "starflow/document.hpp"

namespace starflow::schema {

enum TypeBit : unsigned {
  kObject = 1U << 0U,
  kArray = 1U << 1U,
  kString = 1U << 2U,
  kNumber = 1U << 3U,
  kInteger = 1U << 4U,
  kBoolean = 1U << 5U,
  kNull = 1U << 6U,
  kAnyType = (1U << 7U) - 1,
};

struct TypeName {
  TypeBit bit;
  std::string_view keyword;
  std::string_view phrase;
};

inline constexpr std::array<TypeName, 7> kTypeNames{{{kObject, "object", "an object"},
                                                     {kArray, "array", "an array"},
                                                     {kString, "string", "a string"},
                                                     {kNumber, "number", "a number"},
                                                     {kInteger, "integer", "an integer"},
                                                     {kBoolean, "boolean", "a boolean"},
                                                     {kNull, "null", "null"}}};

struct NameHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view name) const { return std::hash<std::string_view>()(name); }
};

template <class Value>
using ByName = std::unordered_map<std::string, Value, NameHash, std::equal_to<>>;

struct Rules;
using RulesPtr = std::unique_ptr<const Rules>;

struct CountRange {
  std::size_t least = 0;
  std::size_t most = std::numeric_limits<std::size_t>::max();
};

/// The branches of an allOf that read {"if": {"properties": {key: {"const": text}}}, "then": rules}.
struct Cases {
  std::vector<RulesPtr> all;
  ByName<std::vector<const Rules*>> by_text;
};

struct Rules {
  /// None for the schema `false`.
  unsigned types = kAnyType;
  /// Whether it has a keyword that applies to values of every type: those from `constant` on.
  bool general = false;

  bool date_time = false;
  CountRange length;
  std::optional<Pattern> pattern;

  std::optional<json::value> minimum;
  std::optional<json::value> maximum;

  CountRange item_count;
  RulesPtr items;

  std::vector<std::string> required;
  ByName<RulesPtr> properties;
  RulesPtr additional_properties;

  std::optional<json::value> constant;
  std::optional<json::array> choices;
  std::vector<RulesPtr> all_of;
  ByName<Cases> cases_by_key;
  std::vector<RulesPtr> any_of;
  std::vector<RulesPtr> one_of;
  RulesPtr negated;
  RulesPtr condition;
  RulesPtr then;
  RulesPtr otherwise;
};

/// Throws UsageError.
RulesPtr compile(const json::value& definition);

/// One step of a JSON path: `.name`, or `["odd name"]`.
std::string member_step(std::string_view name);

}  // namespace starflow::schema
