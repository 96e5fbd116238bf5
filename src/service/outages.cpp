#include "service/outages.hpp"

#include <fmt/core.h>

#include <memory>

#include "model/time.hpp"
#include "ports/log.hpp"
#include "ports/unavailable.hpp"

namespace starflow {

bool wait_out_outages(std::string_view what, const Signal& give_up, const std::function<void()>& work,
                      Stalls* stalls) {
  const auto began = std::chrono::steady_clock::now();
  const auto clear = [&](Stalls* noted) { noted->clear(&began, what); };
  std::unique_ptr<Stalls, decltype(clear)> noted(nullptr, clear);
  for (std::int64_t failures = 1;; ++failures) {
    try {
      work();
      if (failures > 1) log::info(fmt::format("{} goes on", what));
      return true;
    } catch (const Unavailable& error) {
      if (failures == 1) log::warning(fmt::format("{} waits: {}", what, error.what()));
      if (!noted) noted.reset(stalls);
      const auto lasted =
          std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - began);
      if (noted) noted->note(&began, {std::string(what), stall::kOutage, error.what(), lasted.count()});
    }
    if (give_up.wait_for(std::chrono::milliseconds(backoff(50, failures, 2000)))) return false;
  }
}

}  // namespace starflow
