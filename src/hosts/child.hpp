#pragma once

#include <chrono>
#include <string>

#include "hosts/error_log.hpp"
#include "hosts/spawn.hpp"

namespace starflow {

/// A running command and its three streams. Neither it nor its process group outlives this object, or
/// Starflow. Keep it on one thread: the child is killed when the thread that started it ends.
class Child {
 public:
  /// Throws std::system_error if the command cannot be started. `errors` must outlive the child.
  Child(const Command& command, ErrorLog& errors);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  /// Writes what fits at once, and leaves the rest to exchange().
  void send(std::string_view bytes);
  /// How many of the bytes sent the child has yet to read.
  std::size_t unread_input() const;
  /// Ends the child's input once all that was sent is written.
  void close_input();

  /// Waits up to `patience` for any stream to be ready, and moves a bounded amount on each. Appends the
  /// child's standard output to `output`.
  void exchange(std::chrono::milliseconds patience, std::string& output);
  /// Whether all of standard output has been read: the child has closed it, or has exited.
  bool output_ended() const { return !output_.read_end.is_open(); }
  bool has_exited() const;

  /// Kills what is left of the process group, and returns the child's wait status.
  int kill();

 private:
  void write_pending();
  std::string_view read_some(Descriptor& stream);

  ErrorLog& errors_;
  // Its read end stays open here too: a write then never raises SIGPIPE, and unread bytes can be counted.
  Pipe input_;
  Pipe output_;
  Pipe error_output_;
  Pipe lifeline_;
  pid_t child_ = -1;
  pid_t guard_ = -1;
  int status_ = 0;
  std::string pending_;
  std::size_t written_ = 0;
  bool closing_input_ = false;
  std::string chunk_;
};

/// "exited with status 3" or "was killed by signal 11 (SIGSEGV)".
std::string describe_wait_status(int status);

}  // namespace starflow
