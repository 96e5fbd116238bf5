// A query, once it is read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/connection.hpp"

namespace starflow::search {

struct Bound {
  sqlite::Value value;
  bool inclusive = true;
};

struct Clause {
  enum class Kind {
    /// `text` is an expression for MATCH.
    tokens,
    /// A term of `field` holds `text`.
    infix,
    /// `field` has a value from `low` to `high`.
    range,
    /// `text` is the document's id.
    id,
    all_of,
    any_of,
    /// Of its one part.
    negation,
  };

  static Clause everything();
  static Clause term(std::string_view field, std::string_view term);
  static Clause between(std::string_view field, const std::optional<Bound>& low,
                        const std::optional<Bound>& high);
  /// One part is itself. With none, `all_of` is everything.
  static Clause joined(Kind kind, std::vector<Clause> parts);

  Kind kind = Kind::tokens;
  std::string field;
  std::string text;
  /// Set if `text` asks for just this one.
  std::string token;
  Bound low;
  Bound high;
  std::vector<Clause> parts;
};

/// One value of a query, as it was typed, without its quotes and escapes.
struct Typed {
  std::string text;
  /// Whether it has a * there.
  bool open_start = false;
  bool open_end = false;
};

// `field` is as `field_name` gives it, or empty. These throw Invalid, which the parser gives a place.
Clause clause_for_value(const std::string& field, const Typed& value);
/// An empty end is open.
Clause clause_for_range(const std::string& field, std::string_view low, bool with_low, std::string_view high,
                        bool with_high);

}  // namespace starflow::search
