// Reading the index's edges.
#pragma once

#include <limits>

#include "graph/graph.hpp"

namespace starflow {

/// Which relations a walk follows, and which documents it gives.
struct WalkFilter {
  /// Throws Invalid unless `direction` is "in", "out", "both" or empty.
  WalkFilter(std::vector<std::string> any_predicates, std::string_view direction,
             std::vector<std::string> any_dtypes = {});
  WalkFilter() = default;
  /// Each word may be several, with commas between.
  static WalkFilter as_typed(const std::vector<std::string>& predicates, std::string_view direction,
                             const std::vector<std::string>& dtypes);

  bool gives(std::string_view dtype) const;
  WalkFilter reversed() const;

  /// Each is any if it is empty.
  std::vector<std::string> predicates;
  std::vector<std::string> dtypes;
  bool outward = true;
  bool inward = true;
  /// Else a neighbour is a stored document, and another one.
  bool any_end = false;
};

/// The most documents that one walk may come to.
inline constexpr std::size_t kMostWalked = 500'000;
[[noreturn]] void throw_walk_too_wide();

struct Neighbour {
  std::int64_t n = 0;
  std::int64_t key = 0;
  /// Valid during the visit.
  std::string_view dtype;
};

class Edges {
 public:
  explicit Edges(sqlite::Connection& index) : index_(index) {}

  /// Of a stored document. Throws NotFound.
  std::int64_t node_of(const std::string& id) const;
  /// Each once, in the order of their keys from `first_key` on, until `visit` returns false. It may not visit
  /// again.
  void for_each(std::int64_t n, const WalkFilter& filter, const std::function<bool(const Neighbour&)>& visit,
                std::int64_t first_key = std::numeric_limits<std::int64_t>::min()) const;
  /// The first few [{"predicate", "direction"}] from `n` to the neighbour, as `n` sees them.
  json::array between(std::int64_t n, std::int64_t other, const WalkFilter& filter) const;
  /// Up to a few thousand.
  std::int64_t rough_degree(std::int64_t n) const;
  /// And about the size of its document.
  std::pair<std::string, std::size_t> id_of_node(std::int64_t n) const;

 private:
  sqlite::Connection& index_;
};

}  // namespace starflow
