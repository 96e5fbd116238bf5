#include "service/outages.hpp"

#include <fmt/core.h>

#include "model/time.hpp"
#include "ports/log.hpp"
#include "ports/unavailable.hpp"

namespace starflow {

bool wait_out_outages(std::string_view what, const Signal& give_up, const std::function<void()>& work) {
  for (std::int64_t failures = 1;; ++failures) {
    try {
      work();
      if (failures > 1) log::info(fmt::format("{} goes on", what));
      return true;
    } catch (const Unavailable& error) {
      if (failures == 1) log::warning(fmt::format("{} waits: {}", what, error.what()));
    }
    if (give_up.wait_for(std::chrono::milliseconds(backoff(50, failures, 2000)))) return false;
  }
}

}  // namespace starflow
