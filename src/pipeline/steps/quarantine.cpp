#include "pipeline/steps/quarantine.hpp"

#include <algorithm>

namespace starflow {
namespace {

long holders_of(const Quarantine::Pass& pass) { return pass.use_count() - 1; }

}  // namespace

Quarantine::Pass Quarantine::admit() {
  const std::lock_guard lock(mutex_);
  return holders_of(alone_) + holders_of(reservations_) == 0 ? clear_ : nullptr;
}

Quarantine::Pass Quarantine::admit_suspect(std::int64_t attempts_left) {
  const std::lock_guard lock(mutex_);
  if (attempts_left <= 0)
    return holders_of(alone_) + holders_of(clear_) + holders_of(suspects_) == 0 ? alone_ : nullptr;
  // Sixteen times as many for each attempt that is left, so that an ordinary kill slows nothing down.
  const long company = 1L << (4 * std::min<std::int64_t>(attempts_left, 7));
  const bool is_open = holders_of(alone_) + holders_of(reservations_) == 0;
  return is_open && holders_of(suspects_) < company ? suspects_ : nullptr;
}

}  // namespace starflow
