// A thread that keeps one connection alive, and makes a new one when it is lost.
#pragma once

#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "backends/rabbitmq/connection.hpp"

namespace starflow::rabbitmq {

/// What a link's connection is for. Called on the link's thread only.
class Duty {
 public:
  virtual ~Duty() = default;
  /// Does whatever is due, and says when next. A new connection counts as up after the first call.
  virtual Instant tend(Connection& connection) = 0;
  virtual void handle(Incoming& incoming) = 0;
  /// The connection is gone, with all its channels.
  virtual void forget(const std::string& cause) = 0;
  /// Whether the connection is not to be read for now.
  virtual bool is_full() const { return false; }
};

class Link {
 public:
  Link(Endpoint endpoint, std::string_view purpose, Duty& duty);
  /// Tends once more, and closes the connection.
  ~Link();

  /// Returns once connected, or throws UsageError.
  void start();
  /// Returns at once, and takes a failure for an outage.
  void start_in_background();
  /// Begins to close, so that several links can do so at once.
  void stop() { waiter_.stop(); }

  /// Connected, and lately heard from.
  bool up() const;
  /// Throws Unavailable, with the cause, unless it is up.
  void require_up();
  /// Why there is no connection. Empty if there is one, or none has been tried.
  std::string outage();

  /// Has the duty tended soon.
  void wake() { waiter_.wake(); }
  /// Runs the work on the link's thread, and waits for it. Any failure is thrown as Unavailable.
  void run(const std::function<void(Connection&)>& work);

 private:
  struct Task {
    const std::function<void(Connection&)>* work;
    /// Empty on success.
    std::promise<std::string> failure;
  };

  void keep_connected();
  void serve();
  void run_tasks(Connection& connection);
  void went_up();
  void went_down(const std::string& cause);

  const Endpoint endpoint_;
  const std::string purpose_;
  Duty& duty_;
  Waiter waiter_;
  std::atomic<Instant> heard_at_;
  std::atomic<bool> connected_ = false;
  /// Why the first connection failed, or empty.
  std::promise<std::string> first_failure_;
  bool start_awaited_ = false;
  /// Taken from `tasks_`, and not finished.
  std::deque<Task> running_;

  std::mutex mutex_;
  std::deque<Task> tasks_;
  std::string outage_;

  std::thread thread_;
};

}  // namespace starflow::rabbitmq
