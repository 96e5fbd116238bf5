#pragma once

#include <boost/json/monotonic_resource.hpp>

#include "starflow/document.hpp"

namespace starflow {

/// Holds one job's outputs. They are made on one thread and let go on another, which costs more than storing
/// them if it is done a string at a time.
class OutputArena final : public json::memory_resource {
 public:
  /// A copy of a value takes its memory from where the value has. Those that are made from now on last only
  /// until `drop_copies`, so that the arena does not grow with each try at a commit.
  void seal() { current_ = &copies_; }
  void drop_copies() { copies_.release(); }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    return current_->allocate(bytes, alignment);
  }
  void do_deallocate(void* /*block*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  bool do_is_equal(const json::memory_resource& other) const noexcept override { return this == &other; }

  json::monotonic_resource outputs_{4096};
  json::monotonic_resource copies_;
  json::monotonic_resource* current_ = &outputs_;
};

}  // namespace starflow

template <>
struct boost::json::is_deallocate_trivial<starflow::OutputArena> : std::true_type {};
