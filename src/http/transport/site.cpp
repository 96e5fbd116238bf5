#include "http/transport/site.hpp"

#include <boost/asio/post.hpp>

namespace starflow::transport {
namespace {

using Phase = Client::Phase;

constexpr std::size_t kHeavyWorkers = 2;
constexpr std::size_t kUrgentWorkers = 2;
constexpr std::size_t kMostTimesUnsent = 3;
constexpr std::chrono::milliseconds kReviewEvery{200};

bool waits_for_client(const Client* client) {
  return client->phase != Phase::handling && client->phase != Phase::waiting_for_room;
}

}  // namespace

void Client::enter(Phase next) {
  if (phase != Phase::closed) phase = next;
  since = Timer::clock_type::now();
}

void Client::interrupt(HttpResponse answer) {
  refusal = std::move(answer);
  enter(Phase::handling);
  boost::system::error_code ignored;
  socket.cancel(ignored);
  bell.cancel();
}

void Client::close() {
  boost::system::error_code ignored;
  // A reset, so that the client cannot take part of an answer for all of it.
  if (phase == Phase::writing || phase == Phase::handling)
    socket.set_option(Socket::linger(true, 0), ignored);
  phase = Phase::closed;
  socket.close(ignored);
  bell.cancel();
}

Site::Site(HttpOptions given, HttpHandler handlers)
    : options(std::move(given)),
      handler(std::move(handlers)),
      lines_{{{options.workers}, {kHeavyWorkers}, {options.workers}, {kUrgentWorkers}}},
      workers_(2 * options.workers + kHeavyWorkers + kUrgentWorkers) {}

bool Site::add(Client& client) {
  bool has_room = clients_.size() < options.max_connections;
  const auto rank = [](const Client* each) {
    return std::tuple(!waits_for_client(each), each->phase == Phase::writing, each->since);
  };
  const auto silent = has_room ? clients_.end() : std::ranges::min_element(clients_, {}, rank);
  if (silent != clients_.end() && waits_for_client(*silent)) {
    (*silent)->close();
    clients_.erase(silent);
    has_room = true;
  }
  clients_.push_back(&client);
  review_later();
  return has_room;
}

void Site::remove(Client& client) {
  count_body(client, 0);
  count_unsent(client, 0);
  std::erase(clients_, &client);
  if (clients_.empty() && stopping) reviews_.cancel();
}

void Site::count_body(Client& client, std::size_t bytes) {
  if (bytes <= kFreeBytes) bytes = 0;
  const std::size_t before = std::exchange(client.body_bytes, bytes);
  body_bytes_ += bytes - before;
  if (before == 0 && bytes > 0) senders_.push_back(&client);
  if (before == 0 || bytes > 0) return;
  std::erase(senders_, &client);
  for (Client* sender : senders_) {
    if (sender->phase == Phase::waiting_for_room) sender->bell.cancel();
  }
}

void Site::count_unsent(Client& client, std::size_t bytes) {
  if (bytes <= kFreeBytes) bytes = 0;
  const std::size_t before = std::exchange(client.unsent_bytes, bytes);
  unsent_bytes_ += bytes - before;
  if (bytes < before) return start_jobs();
  // Answers that come later than their job, or in another lane, cannot be held back, so the oldest must go.
  while (unsent_bytes_ - bytes > kMostTimesUnsent * options.max_unsent_bytes) {
    Client* oldest = std::ranges::min(
        clients_, {}, [](const Client* each) { return std::pair(each->unsent_bytes == 0, each->since); });
    unsent_bytes_ -= std::exchange(oldest->unsent_bytes, 0);
    oldest->close();
    if (oldest == &client) return;
  }
}

bool Site::has_room_for_more(const Client& client) const {
  if (client.body_bytes == 0 || body_bytes_ < options.max_body_bytes || senders_.front() == &client)
    return true;
  return std::ranges::count(senders_, Phase::handling, &Client::phase) == 0 &&
         *std::ranges::max_element(senders_.begin() + 1, senders_.end(), {}, &Client::body_bytes) == &client;
}

void Site::run(Lane lane, std::function<void()> job) {
  line_of(lane).jobs.push_back(std::move(job));
  start_jobs();
}

void Site::drop_jobs() {
  for (Line& line : lines_) line.jobs.clear();
}

bool Site::can_start(Lane lane) {
  const Line& line = line_of(lane);
  return line.running < line.workers && (lane != Lane::ordinary || unsent_bytes_ < options.max_unsent_bytes);
}

void Site::start_jobs() {
  for (const Lane lane : {Lane::ordinary, Lane::heavy, Lane::brief, Lane::urgent}) {
    for (Line& line = line_of(lane); !line.jobs.empty() && can_start(lane); line.jobs.pop_front()) {
      ++line.running;
      asio::post(workers_, [this, &line, job = std::move(line.jobs.front())]() mutable {
        std::exchange(job, nullptr)();
        asio::post(*loop, [this, &line] { --line.running, start_jobs(); });
      });
    }
  }
}

// One timer for all, since a timer of its own would cost each request several system calls.
void Site::review_later() {
  if (clients_.empty() || std::exchange(reviewing_, true)) return;
  reviews_.expires_after(kReviewEvery);
  reviews_.async_wait([this](const boost::system::error_code& /*cancelled*/) {
    reviewing_ = false;
    review();
    review_later();
  });
}

void Site::review() {
  const bool bodies_wait = std::ranges::count(senders_, Phase::waiting_for_room, &Client::phase) > 0;
  const bool jobs_wait = unsent_bytes_ >= options.max_unsent_bytes && !line_of(Lane::ordinary).jobs.empty();
  const Instant now = Timer::clock_type::now();
  for (Client* client : clients_) {
    const auto is_past = [&](Phase phase, Millis timeout, bool is_in_the_way = false) {
      if (is_in_the_way) timeout = std::min(timeout, options.crowded_timeout);
      return client->phase == phase && now - client->since >= std::chrono::milliseconds(timeout);
    };
    if (is_past(Phase::head, options.header_timeout)) {
      client->interrupt(http_error(408, "timeout", "the request's headers came too slowly"));
    } else if (is_past(Phase::body, options.body_timeout, bodies_wait && client->body_bytes > 0)) {
      client->interrupt(http_error(408, "timeout", "the request's body came too slowly"));
    } else if (is_past(Phase::waiting_for_room, options.body_timeout)) {
      client->interrupt(http_error(503, "overloaded", "too many request bytes are buffered; try again"));
    } else if (is_past(Phase::idle, options.idle_timeout) ||
               is_past(Phase::draining, options.header_timeout) ||
               is_past(Phase::writing, options.write_timeout, jobs_wait && client->unsent_bytes > 0)) {
      client->close();
    }
  }
}

}  // namespace starflow::transport
