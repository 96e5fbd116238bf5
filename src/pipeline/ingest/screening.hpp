// Where ingest meets retractions. A retraction marks first and then looks at what is stored, and ingest
// stores first and then looks at the marks, so one of the two always sees the other.
#pragma once

#include "pipeline/ingest/onward.hpp"
#include "pipeline/support/settle.hpp"

namespace starflow {

class Screening {
 public:
  Screening(const Env& env, std::span<const Item> items, std::span<const Parentage> parents,
            std::span<Outcome> outcomes)
      : env_(env), items_(items), parents_(parents), outcomes_(outcomes) {}

  /// Decides the items that are barred. Puts back what the others find on the shelf, so that they merge into
  /// it.
  void before_writing();
  /// Brings back what rests on the items, and shelves those that rest on nothing.
  void after_writing();
  bool is_needed() const { return is_needed_; }

 private:
  using Shelf = std::map<std::string, Shelved, std::less<>>;
  Shelf read_shelf(bool with_anchors) const;
  Settling& settling();
  bool try_refusing();
  void renew_origins() const;

  const Env& env_;
  std::span<const Item> items_;
  std::span<const Parentage> parents_;
  std::span<Outcome> outcomes_;
  bool is_needed_ = false;
  std::unique_ptr<Settling> settling_;
  std::set<std::string, std::less<>> put_back_;
};

/// For a message.
std::string why_kept_out(const Outcome& outcome);

}  // namespace starflow
