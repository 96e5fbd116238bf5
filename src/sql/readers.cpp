#include "sql/readers.hpp"

namespace starflow::sqlite {

void Readers::read(const std::function<void(Connection&)>& work) {
  auto connection = borrow();
  try {
    if (!connection) {
      auto opened = std::make_unique<Connection>(file_);
      if (set_up_ != nullptr) set_up_(*opened);
      connection = std::move(opened);
    }
    connection->run("BEGIN");
    work(*connection);
    connection->run("COMMIT");
  } catch (...) {
    if (connection) connection->roll_back();
    give_back(std::move(connection));
    throw;
  }
  give_back(std::move(connection));
}

std::unique_ptr<Connection> Readers::borrow() {
  std::unique_lock lock(mutex_);
  if (!returned_.wait_for(lock, kLockWait, [this] { return !idle_.empty(); })) {
    throw Unavailable("SQLite: every read connection is busy");
  }
  auto connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

void Readers::give_back(std::unique_ptr<Connection> connection) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(connection));
  returned_.notify_one();
}

}  // namespace starflow::sqlite
