#pragma once

#include <functional>
#include <string_view>

#include "hosts/signal.hpp"
#include "service/stalls.hpp"

namespace starflow {

/// Does `work` again, with growing pauses, for as long as it throws Unavailable. False if `give_up` was
/// raised first. The wait is logged once, as that of `what`, and is among `stalls` while it lasts.
bool wait_out_outages(std::string_view what, const Signal& give_up, const std::function<void()>& work,
                      Stalls* stalls = nullptr);

}  // namespace starflow
