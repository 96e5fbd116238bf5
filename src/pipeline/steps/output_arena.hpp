#pragma once

#include <memory>
#include <vector>

#include "starflow/document.hpp"

namespace starflow {

/// Holds one job's outputs. They are made on one thread and let go on another, which costs more than storing
/// them if it is done a string at a time.
class OutputArena final : public json::memory_resource {
 public:
  /// For the next output. It frees nothing, not even an output that is refused, so it takes only the first.
  json::storage_ptr storage() { return taken_ < kMostBytes ? json::storage_ptr(this) : json::storage_ptr(); }

  /// A copy of a value takes its memory from where the value has. Those that are made from now on last only
  /// until `drop_copies`, so that the arena does not grow with each try at a commit.
  void seal() { kept_ = blocks_.size(); }
  void drop_copies() { blocks_.resize(std::min(blocks_.size(), kept_)), room_ = 0; }

 private:
  static constexpr std::size_t kBlockBytes = 2048;
  static constexpr std::size_t kMostBytes = 65'536;

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (bytes > kBlockBytes / 2) return add_block(bytes);
    if (std::align(alignment, bytes, next_, room_) == nullptr) next_ = add_block(room_ = kBlockBytes);
    room_ -= bytes;
    return std::exchange(next_, static_cast<std::byte*>(next_) + bytes);
  }
  void do_deallocate(void* /*block*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  bool do_is_equal(const json::memory_resource& other) const noexcept override { return this == &other; }

  void* add_block(std::size_t bytes) {
    taken_ += bytes;
    return blocks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(bytes)).get();
  }

  // Not Boost's monotonic_resource, whose blocks double, so that a batch of jobs would hold half as much
  // again.
  std::vector<std::unique_ptr<std::byte[]>> blocks_;
  std::size_t kept_ = SIZE_MAX;
  std::size_t taken_ = 0;
  void* next_ = nullptr;
  std::size_t room_ = 0;
};

}  // namespace starflow

template <>
struct boost::json::is_deallocate_trivial<starflow::OutputArena> : std::true_type {};
