// Where a piece of work comes from, and how far it may still go.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/scope.hpp"
#include "starflow/document.hpp"

namespace starflow {

struct Budgets {
  std::int64_t max_depth = 8;
  std::int64_t max_hops = 32;
  std::int64_t max_documents = 100'000;
  std::int64_t max_fanout = 10'000;
  bool operator==(const Budgets&) const = default;
};

struct BudgetField {
  std::string_view name;
  std::int64_t Budgets::*member;
};
inline constexpr std::array<BudgetField, 4> kBudgetFields = {{{"max_depth", &Budgets::max_depth},
                                                              {"max_hops", &Budgets::max_hops},
                                                              {"max_documents", &Budgets::max_documents},
                                                              {"max_fanout", &Budgets::max_fanout}}};

/// `base`, with those budgets that `object` names.
Budgets budgets_in(const Document& object, Budgets base);
Document to_object(const Budgets& budgets);

/// What the operator allows. A message can narrow it, and never widen it.
struct Bounds {
  Budgets budgets;
  Scope scope;
  bool operator==(const Bounds&) const = default;
};

struct Lineage {
  std::string trace_id;
  std::string root_id;
  std::string parent_id;
  std::vector<std::string> actor_path{"seed"};
  std::int64_t depth = 0;
  std::int64_t hop = 1;
  Budgets budgets;
  Scope scope;
  /// In a trace that starts from many documents: which of them this comes from. Each has max_documents to
  /// itself.
  std::string branch;

  /// Of what `actor` emits from the input `input_id`.
  Lineage after_emit(std::string_view actor, std::string_view input_id) const;
  /// Of an update by `actor`: a hop further, and no deeper.
  Lineage after_update(std::string_view actor, std::string_view input_id) const;
  bool is_root() const { return depth == 0 && hop <= 1 && branch.empty(); }
  /// The name under which the store tallies its use of max_documents.
  std::string account() const { return branch.empty() ? trace_id : trace_id + '@' + branch; }
  bool shorter_than(const Lineage& other) const {
    return std::pair(depth, hop) < std::pair(other.depth, other.hop);
  }
  void confine_to(const Bounds& bounds);

  /// As it stands under extensions.star_server, without the hashes.
  Document to_json(const json::storage_ptr& storage = {}) const;
  /// What `object` leaves out is as for a root, with the budgets of `base`.
  static Lineage from_json(const Document& object, const Budgets& base = {});
};

inline constexpr std::string_view kLineageKey = "star_server";

/// A document's extensions.star_server; empty if it has none.
const Document& lineage_in(const Document& document);
void set_lineage(Document& document, Document lineage);
/// Throw Invalid if a member of the lineage has the wrong type.
void check_lineage(const Document& lineage);
void check_lineage_in(const Document& document);

/// Of a document that comes from outside, with `sent` as its lineage: completed as a root's, and confined.
/// `occasion` is as for trace_id_for.
Lineage arrival_lineage(const Document& document, const Document& sent, const Bounds& bounds,
                        std::string_view occasion = {});

}  // namespace starflow
