#pragma once

#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <list>
#include <mutex>
#include <thread>

namespace starflow::sqlite {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline deadline_in(std::chrono::milliseconds wait) {
  return std::chrono::steady_clock::now() + wait;
}

/// Tries each millisecond, since no lock between processes offers a wait with a bound.
template <class Attempt>
bool poll_until(Deadline deadline, const Attempt& attempt) {
  while (!attempt()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

/// Threads get it in the order in which they asked.
class FairLock {
 public:
  bool try_lock_until(Deadline deadline);
  void unlock();

 private:
  std::mutex mutex_;
  /// The first is the holder.
  std::list<std::condition_variable> line_;
};

/// A lock between processes, which the system releases however its holder ends.
class FileLock {
 public:
  /// Throws std::system_error.
  explicit FileLock(const std::filesystem::path& file);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// True also if it is already held.
  bool try_lock();
  bool try_lock_until(Deadline deadline);
  void unlock();

 private:
  int descriptor_;
  bool held_ = false;
};

}  // namespace starflow::sqlite
