#pragma once

#include <cstddef>

namespace starflow {

/// How many steps to take ahead for an actor: about as many as it does in a second. So a fast actor gets
/// large batches, and the backlog of a slow one stays on the bus.
class StepWindow {
 public:
  static constexpr std::size_t kWidest = 3072;

  /// `rate` is the most steps a second that the actor may begin, or zero.
  StepWindow(std::size_t instances, double rate) : instances_(instances), rate_(rate) { reset(); }

  std::size_t size() const { return size_; }
  /// After a commit of `steps`, which kept the actor's instances busy for `seconds` in all.
  void learn(std::size_t steps, double seconds);
  void reset() { size_ = narrowest(); }

 private:
  std::size_t narrowest() const { return 2 * instances_; }

  std::size_t instances_;
  double rate_;
  std::size_t size_ = 0;
};

}  // namespace starflow
