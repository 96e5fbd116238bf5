#pragma once

#include <deque>
#include <optional>
#include <string>

#include "model/error.hpp"

namespace starflow {

/// Holds back the bad items that an input starts with until a fitting one follows. So an input of the wrong
/// kind altogether gets one error, and a bad first line spares the rest.
template <class Item>
class Probation {
 public:
  explicit Probation(std::string kind) : kind_(std::move(kind)) {}

  /// The next of what `read` gives. Throws Malformed, once and before any item, if none of the first few
  /// `fits`.
  template <class Read, class Fits>
  std::optional<Item> next(const Read& read, const Fits& fits) {
    while (state_ == State::on_trial) {
      auto item = read();
      if (item ? fits(*item) : held_.empty()) state_ = State::passed;
      if (item) held_bytes_ += held_.emplace_back(std::move(*item)).bytes.size();
      if (state_ == State::passed || (item && held_.size() <= kMostHeld && held_bytes_ <= kMostHeldBytes))
        continue;
      state_ = State::refused;
      throw Malformed("the input is not " + kind_ + ": line " + std::to_string(held_.front().line) + ": " +
                      held_.front().error);
    }
    if (state_ == State::refused) return std::nullopt;
    if (held_.empty()) return read();
    Item first = std::move(held_.front());
    held_.pop_front();
    return first;
  }

 private:
  static constexpr std::size_t kMostHeld = 8;
  static constexpr std::size_t kMostHeldBytes = std::size_t{8} << 20U;
  enum class State { on_trial, passed, refused };

  std::string kind_;
  State state_ = State::on_trial;
  std::deque<Item> held_;
  std::size_t held_bytes_ = 0;
};

}  // namespace starflow
