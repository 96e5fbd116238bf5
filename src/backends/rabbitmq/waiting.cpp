#include "backends/rabbitmq/waiting.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace starflow::rabbitmq {

Waiter::Waiter() : event_fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (event_fd_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
}

Waiter::~Waiter() { close(event_fd_); }

int Waiter::wait(int fd, int events, Instant deadline) {
  const Instant now = steady_now();
  const Instant give_up_at = give_up_at_;
  if (now >= give_up_at) throw Lost("the bus is closing");
  const Instant until = std::clamp(std::min(deadline, give_up_at), now, now + std::chrono::hours(1));
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(until - now);
  std::array<pollfd, 2> watched{{{fd, static_cast<short>(events), 0}, {event_fd_, POLLIN, 0}}};
  poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
  if (eventfd_t count = 0; watched[1].revents != 0) eventfd_read(event_fd_, &count);
  return watched[0].revents;
}

void Waiter::wake() {
  if (!woken_.exchange(true)) signal();
}

void Waiter::stop() {
  if (stopping()) return;
  give_up_at_ = steady_now() + std::chrono::seconds(2);
  woken_ = true;
  signal();
}

void Waiter::signal() const { eventfd_write(event_fd_, 1); }

}  // namespace starflow::rabbitmq
