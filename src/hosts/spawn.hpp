// Starting processes from a program with many threads.
#pragma once

#include <sys/types.h>

#include <array>

#include "hosts/command.hpp"

namespace starflow {

/// Owns a file descriptor; -1 is none.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  void reset(int number = -1);

 private:
  int number_ = -1;
};

/// Both ends close on exec. Throws std::system_error.
struct Pipe {
  Pipe();
  Descriptor read_end;
  Descriptor write_end;
};

/// Starts the command as the leader of a new process group, with `streams` as its standard input, output and
/// error, no other descriptor, default signals, and none of Starflow's secrets. It is killed when the calling
/// thread ends. Throws std::system_error.
pid_t spawn(const Command& command, const std::array<int, 3>& streams);

/// Starts a member of `group` that kills the group once the pipe behind `lifeline` has no writer, which
/// happens even if Starflow is killed. Returns -1 if it cannot.
pid_t spawn_guard(pid_t group, int lifeline);

/// Waits for a child to end and returns its wait status.
int reap(pid_t child);

}  // namespace starflow
