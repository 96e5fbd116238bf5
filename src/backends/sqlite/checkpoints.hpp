#pragma once

#include <filesystem>
#include <future>

#include "sql/connection.hpp"
#include "sql/locks.hpp"

namespace starflow::sqlite {

/// Keeps the write-ahead log within its bound. Another thread copies most of it into the database while
/// writing goes on, and the writer copies only the rest. For the thread that is writing.
class Checkpoints {
 public:
  Checkpoints(std::filesystem::path file, Connection& writer, FileLock& turnstile)
      : file_(std::move(file)), writer_(writer), turnstile_(turnstile) {}

  /// Call after each commit that wrote, with the log's length.
  void bound_log(int pages);

 private:
  bool outwait_other_writer();
  bool restart_log();

  std::filesystem::path file_;
  Connection& writer_;
  FileLock& turnstile_;
  /// The log's length when a reader last kept it from restarting.
  int pinned_pages_ = 0;
  std::future<void> copying_;
};

}  // namespace starflow::sqlite
