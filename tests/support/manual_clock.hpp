#pragma once

#include <atomic>

#include "ports/clock.hpp"

namespace starflow {

class ManualClock final : public Clock {
 public:
  explicit ManualClock(Millis start = 1'700'000'000'000) : now_(start) {}

  Millis now() const override { return now_; }
  void set(Millis time) { now_ = time; }
  void advance(Millis span) { now_ += span; }

 private:
  std::atomic<Millis> now_;
};

}  // namespace starflow
