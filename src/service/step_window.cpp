#include "service/step_window.hpp"

#include <algorithm>

namespace starflow {

void StepWindow::learn(std::size_t steps, double seconds) {
  constexpr double kSecondsOfWork = 1;
  double per_second = static_cast<double>(steps * instances_) / std::max(seconds, 1e-9);
  if (rate_ > 0) per_second = std::min(per_second, rate_);
  // A few quick steps say little about the next thousand.
  const std::size_t proven = std::min(std::max(size_, 16 * steps), kWidest);
  const double fitting = std::min(per_second * kSecondsOfWork, static_cast<double>(proven));
  size_ = std::max(static_cast<std::size_t>(fitting), narrowest());
}

}  // namespace starflow
