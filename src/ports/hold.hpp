#pragma once

#include <string>
#include <string_view>

#include "model/time.hpp"

namespace starflow {

namespace hold {
inline constexpr std::string_view kQuota = "quota";
inline constexpr std::string_view kPause = "pause";
inline constexpr std::string_view kKey = "key";
}  // namespace hold

/// Why an actor must wait, and until when.
struct Hold {
  std::string reason;
  std::string message;
  Millis until = 0;
  /// It has just begun, by the answer to this very task.
  bool is_own = false;
};

}  // namespace starflow
