#pragma once

#include <memory>
#include <mutex>

#include "starflow/document.hpp"

namespace starflow {

/// One State, made from the options, for all the instances that are created with those options.
template <class State>
class SharedState {
 public:
  std::shared_ptr<State> for_options(const Document& options) {
    const std::lock_guard lock(mutex_);
    if (!state_ || options != options_) {
      state_ = std::make_shared<State>(options);
      options_ = options;
    }
    return state_;
  }

  /// Null before the first instance.
  std::shared_ptr<State> latest() {
    const std::lock_guard lock(mutex_);
    return state_;
  }

 private:
  std::mutex mutex_;
  Document options_;
  std::shared_ptr<State> state_;
};

}  // namespace starflow
