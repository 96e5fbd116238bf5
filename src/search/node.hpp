#pragma once

#include "model/sighting.hpp"
#include "sql/connection.hpp"

namespace starflow::search {

/// A row of the table `nodes`.
struct Node {
  /// That of an id, or of a key alone if `id` is empty. If there is none yet, its `n` is zero.
  static Node find(sqlite::Connection& index, std::int64_t key, std::string_view id);
  /// Gives it a number if it has none.
  void save(sqlite::Connection& index);

  bool is_stored() const { return bytes > 0; }
  Sightings sightings() const;

  std::int64_t n = 0;
  std::int64_t key = 0;
  std::string id;
  std::int64_t bytes = 0;
  std::string dtype;
  std::string dataset;
  Millis own_first = 0;
  Millis own_last = 0;
  Millis first_at = 0;
  /// The id of the record that has its first sighting.
  std::string first_record;
  /// These two are JSON, or empty.
  std::string first_by;
  std::string later;
};

}  // namespace starflow::search
