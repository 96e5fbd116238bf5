// What a document comes from, read from the store nearest first.
#pragma once

#include <deque>
#include <unordered_map>

#include "pipeline/records/operation.hpp"

namespace starflow {

class Ancestry {
 public:
  struct Link {
    std::size_t source = 0;
    std::string predicate;
    std::string actor;
    std::string trace_id;
    /// Where in an imported file it stood.
    Document place;
  };
  struct Node {
    std::string id;
    bool is_stored = false;
    /// A user supplied it.
    bool is_root = false;
    /// Of an import's source.
    std::string file_name;
    /// A target's text.
    std::string target;
    /// As its own lineage tells it. `source` is not set.
    std::string parent_id;
    std::optional<Link> from_parent;
    std::vector<Link> links;
  };

  /// Reads on at least until it has met the nearest root, within a bound.
  Ancestry(const Env& env, const std::string& id);

  /// The first is the document itself.
  const std::deque<Node>& nodes() const { return nodes_; }
  bool is_partial() const { return is_partial_; }

 private:
  void read_links(std::size_t place);
  std::size_t place_of(std::string_view id);
  void read_new_nodes();
  bool has_enough() const;

  const Env& env_;
  InForce in_force_{env_};
  std::deque<Node> nodes_;
  std::unordered_map<std::string_view, std::size_t> places_;
  std::size_t read_nodes_ = 0;
  std::size_t roots_ = 0;
  std::size_t relations_ = 0;
  std::size_t relations_past_root_ = 0;
  bool is_partial_ = false;
};

struct Chains {
  /// Each {"root_id", "links"}, shortest first.
  json::array listed;
  bool has_more = false;
};
/// Through stored documents alone. Only if there is none do they start at documents that are "missing".
Chains shortest_chains(const Ancestry& ancestry);

inline constexpr std::size_t kMostChains = 100;

}  // namespace starflow
