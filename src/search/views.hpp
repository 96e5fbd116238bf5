// StarIntel's views: each is a row of one table here, and its keys are rows of one table in the index.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "starflow/document.hpp"

namespace starflow::search {

struct View {
  /// Below /documents/.
  std::string_view path;
  /// With a space before and after each.
  std::string_view dtypes;
  /// The query parameters that make up a key.
  std::vector<std::string_view> parameters;
  /// A document has a row for each of these.
  json::array (*keys)(const Document&);
  bool has_whole_keys = false;

  enum class Reduce {
    never,
    /// With reduce=true, how many rows each key has.
    count,
    /// Always: for each key, the distinct values of its rows.
    values,
  };
  Reduce reduce = Reduce::never;
  /// The field that is a row's value.
  std::string_view value;
};

/// A view's place here is its number in the index.
std::span<const View> views();

/// Sorts as CouchDB sorts the key, and is equal only for equal keys.
std::string collated(const json::value& key);

}  // namespace starflow::search
