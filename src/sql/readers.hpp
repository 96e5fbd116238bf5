#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "sql/connection.hpp"

namespace starflow::sqlite {

/// A small pool of connections that see what is committed, and never wait for a writer. Thread safe.
class Readers {
 public:
  /// `set_up` is called with each new connection.
  explicit Readers(std::filesystem::path file, void (*set_up)(Connection&) = nullptr)
      : file_(std::move(file)), set_up_(set_up), idle_(kSize) {}

  /// Runs `work` on one snapshot.
  void read(const std::function<void(Connection&)>& work);

 private:
  static constexpr std::size_t kSize = 4;

  std::unique_ptr<Connection> borrow();
  void give_back(std::unique_ptr<Connection> connection);

  std::filesystem::path file_;
  void (*set_up_)(Connection&);
  std::mutex mutex_;
  std::condition_variable returned_;
  /// Null until first used.
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace starflow::sqlite
