#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace starflow {

/// Whether the condition comes true, within a time that even a loaded machine meets.
inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace starflow
