#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <mutex>
#include <string>

namespace starflow::search {

/// The whole answers to the last few questions, kept for their next pages. Thread safe.
class Recent {
 public:
  /// Null if it is not there, or has not been asked for in a minute. A question has answers of one type.
  template <class Answer>
  std::shared_ptr<const Answer> find(const std::string& question) {
    const std::lock_guard lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    kept_.remove_if([&](const Kept& kept) { return now - kept.used > std::chrono::minutes(1); });
    for (auto kept = kept_.begin(); kept != kept_.end(); ++kept) {
      if (kept->question != question) continue;
      kept->used = now;
      kept_.splice(kept_.begin(), kept_, kept);
      return std::static_pointer_cast<const Answer>(kept->answer);
    }
    return nullptr;
  }

  void forget(const std::string& question) {
    const std::lock_guard lock(mutex_);
    kept_.remove_if([&](const Kept& kept) { return kept.question == question; });
  }

  void keep(std::string question, std::shared_ptr<const void> answer) {
    const std::lock_guard lock(mutex_);
    kept_.remove_if([&](const Kept& kept) { return kept.question == question; });
    kept_.push_front({std::move(question), std::move(answer), std::chrono::steady_clock::now()});
    if (kept_.size() > kMostKept) kept_.pop_back();
  }

 private:
  static constexpr std::size_t kMostKept = 4;
  struct Kept {
    std::string question;
    std::shared_ptr<const void> answer;
    std::chrono::steady_clock::time_point used;
  };

  std::mutex mutex_;
  std::list<Kept> kept_;
};

}  // namespace starflow::search
