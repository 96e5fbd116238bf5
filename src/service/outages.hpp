#pragma once

#include <functional>
#include <string_view>

#include "hosts/signal.hpp"

namespace starflow {

/// Does `work` again, with growing pauses, for as long as it throws Unavailable. False if `give_up` was
/// raised first. The wait is logged once, as that of `what`.
bool wait_out_outages(std::string_view what, const Signal& give_up, const std::function<void()>& work);

}  // namespace starflow
