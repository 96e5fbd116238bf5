#include "hosts/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "ports/log.hpp"

namespace starflow {
namespace {

// What a pipe holds, so one read empties it.
constexpr std::size_t kPipeBytes = std::size_t{64} << 10U;

}  // namespace

Child::Child(const Command& command, ErrorLog& errors) : errors_(errors), chunk_(kPipeBytes, '\0') {
  for (const Descriptor* ours : {&input_.write_end, &output_.read_end, &error_output_.read_end}) {
    ::fcntl(ours->get(), F_SETFL, O_NONBLOCK);
  }
  child_ = spawn(command, {input_.read_end.get(), output_.write_end.get(), error_output_.write_end.get()});
  guard_ = spawn_guard(child_, lifeline_.read_end.get());
  if (guard_ < 0)
    log::warning("cannot start /bin/sh: if Starflow is killed, an actor's children may live on");
  output_.write_end.reset();
  error_output_.write_end.reset();
  lifeline_.read_end.reset();
}

void Child::send(std::string_view bytes) {
  pending_ += bytes;
  write_pending();
}

std::size_t Child::unread_input() const {
  int in_pipe = 0;
  ::ioctl(input_.read_end.get(), FIONREAD, &in_pipe);
  return pending_.size() - written_ + static_cast<std::size_t>(in_pipe);
}

void Child::close_input() {
  closing_input_ = true;
  if (pending_.empty()) input_.write_end.reset();
}

void Child::exchange(std::chrono::milliseconds patience, std::string& output) {
  std::array<pollfd, 3> streams = {{{output_.read_end.get(), POLLIN, 0},
                                    {error_output_.read_end.get(), POLLIN, 0},
                                    {pending_.empty() ? -1 : input_.write_end.get(), POLLOUT, 0}}};
  ::poll(streams.data(), streams.size(), static_cast<int>(patience.count()));
  if (streams[2].revents != 0) write_pending();
  if (streams[1].revents != 0) errors_.append(read_some(error_output_.read_end));
  if (streams[0].revents != 0) {
    output += read_some(output_.read_end);
  } else if (patience.count() > 0 && !output_ended() && has_exited()) {
    // A grandchild holds the pipe open, so its end would never come.
    output += read_some(output_.read_end);
    output_.read_end.reset();
  }
}

bool Child::has_exited() const {
  if (child_ < 0) return true;
  // Left unreaped, so that no other process can get the group's id before kill().
  siginfo_t info{};
  return ::waitid(P_PID, static_cast<id_t>(child_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

int Child::kill() {
  if (child_ < 0) return status_;
  ::kill(-child_, SIGKILL);
  ::kill(child_, SIGKILL);  // In case it has moved to another group.
  status_ = reap(child_);
  if (guard_ > 0) reap(guard_);
  child_ = -1;
  if (error_output_.read_end.is_open()) errors_.append(read_some(error_output_.read_end));
  errors_.flush();
  return status_;
}

void Child::write_pending() {
  const ssize_t count =
      ::write(input_.write_end.get(), pending_.data() + written_, pending_.size() - written_);
  if (count > 0) written_ += static_cast<std::size_t>(count);
  if (written_ < pending_.size()) return;
  pending_.clear();
  written_ = 0;
  if (closing_input_) input_.write_end.reset();
}

std::string_view Child::read_some(Descriptor& stream) {
  const ssize_t count = ::read(stream.get(), chunk_.data(), chunk_.size());
  if (count > 0) return {chunk_.data(), static_cast<std::size_t>(count)};
  if (count == 0 || (errno != EAGAIN && errno != EINTR)) stream.reset();
  return {};
}

std::string describe_wait_status(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const char* name = ::sigabbrev_np(WTERMSIG(status));
  return fmt::format("was killed by signal {} (SIG{})", WTERMSIG(status), name != nullptr ? name : "RT");
}

}  // namespace starflow
