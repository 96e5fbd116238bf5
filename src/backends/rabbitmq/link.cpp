#include "backends/rabbitmq/link.hpp"

#include <fmt/core.h>

#include <csignal>

#include "model/error.hpp"
#include "ports/log.hpp"

namespace starflow::rabbitmq {
namespace {

constexpr std::string_view kNoConnection = "no connection to RabbitMQ";

}  // namespace

Link::Link(Endpoint endpoint, std::string_view purpose, Duty& duty)
    : endpoint_(std::move(endpoint)), purpose_(purpose), duty_(duty) {}

Link::~Link() {
  stop();
  if (thread_.joinable()) thread_.join();
}

void Link::start() {
  auto outcome = first_failure_.get_future();
  start_awaited_ = true;
  start_in_background();
  if (const auto cause = outcome.get(); !cause.empty()) {
    throw UsageError(fmt::format("cannot use RabbitMQ at {}: {}", endpoint_.loggable(), cause));
  }
}

void Link::start_in_background() {
  thread_ = std::thread([this] { keep_connected(); });
}

bool Link::up() const {
  // A live broker is never silent for more than one heartbeat. It gives us up, and so frees our roles, no
  // sooner than one and a half after the line goes dead.
  const auto doubt = std::chrono::milliseconds(endpoint_.heartbeat) * 5 / 4;
  return connected_ && steady_now() < heard_at_.load() + doubt;
}

void Link::require_up() {
  if (up()) return;
  const std::lock_guard lock(mutex_);
  throw Unavailable(connected_ ? "RabbitMQ does not answer" : outage_);
}

std::string Link::outage() {
  const std::lock_guard lock(mutex_);
  return connected_ ? "" : outage_;
}

void Link::run(const std::function<void(Connection&)>& work) {
  std::future<std::string> outcome;
  {
    const std::lock_guard lock(mutex_);
    if (!connected_) throw Unavailable(outage_);
    outcome = tasks_.emplace_back(Task{&work, {}}).failure.get_future();
  }
  wake();
  if (const auto failure = outcome.get(); !failure.empty()) throw Unavailable(failure);
}

void Link::keep_connected() {
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

  Backoff backoff;
  for (bool first = true; !waiter_.stopping(); first = false) {
    try {
      if (!first) {
        const Instant retry_at = backoff.after_failure(steady_now());
        while (steady_now() < retry_at && !waiter_.stopping()) waiter_.wait(-1, 0, retry_at);
      }
      if (!waiter_.stopping()) serve();
    } catch (const std::exception& error) {
      if (start_awaited_) return first_failure_.set_value(error.what());
      went_down(error.what());
    }
  }
}

void Link::serve() {
  Connection connection(
      endpoint_, "starflow " + purpose_, waiter_, heard_at_,
      [this](Incoming& incoming) { duty_.handle(incoming); }, [this] { return duty_.is_full(); });
  try {
    duty_.tend(connection);
    went_up();
    for (;;) {
      waiter_.rearm();
      const bool last = waiter_.stopping();
      run_tasks(connection);
      const Instant due = duty_.tend(connection);
      if (last) break;
      connection.turn(waiter_.woken() ? Instant() : due);
    }
    connection.close();
  } catch (...) {
    // Before the socket closes, and so before anyone else can take a role of ours.
    connected_ = false;
    throw;
  }
}

void Link::run_tasks(Connection& connection) {
  {
    const std::lock_guard lock(mutex_);
    running_.swap(tasks_);
  }
  for (; !running_.empty(); running_.pop_front()) {
    std::string failure;
    try {
      (*running_.front().work)(connection);
    } catch (const Unavailable& error) {
      failure = error.what();
    }
    running_.front().failure.set_value(failure);
  }
}

void Link::went_up() {
  bool was_down = false;
  {
    const std::lock_guard lock(mutex_);
    connected_ = true;
    was_down = !std::exchange(outage_, kNoConnection).empty();
  }
  if (was_down) log::info(fmt::format("RabbitMQ is back, for {}", purpose_));
  if (std::exchange(start_awaited_, false)) first_failure_.set_value({});
}

void Link::went_down(const std::string& cause) {
  const std::string outage = fmt::format("{}: {}", kNoConnection, cause);
  std::deque<Task> waiting;
  bool is_news = false;
  {
    const std::lock_guard lock(mutex_);
    is_news = outage_.empty() || outage_ == kNoConnection;
    outage_ = outage;
    waiting.swap(tasks_);
  }
  if (is_news && !waiter_.stopping()) {
    log::warning(
        fmt::format("lost RabbitMQ at {}, for {}: {}; reconnecting", endpoint_.loggable(), purpose_, cause));
  }
  duty_.forget(outage);
  for (auto* tasks : {&running_, &waiting}) {
    for (auto& task : *tasks) task.failure.set_value(outage);
    tasks->clear();
  }
}

}  // namespace starflow::rabbitmq
