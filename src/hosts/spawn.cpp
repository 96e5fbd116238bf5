#include "hosts/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "model/actor_keys.hpp"

namespace starflow {
namespace {

constexpr std::array<std::string_view, 5> kSecretVariables = {"STARFLOW_API_KEY", "COUCHDB_PASSWORD",
                                                              "COUCHDB_PASSWORD_FILE", "RABBITMQ_PASSWORD",
                                                              "RABBITMQ_PASSWORD_FILE"};
// Where the child says why it could not exec.
constexpr int kReportDescriptor = 3;

std::vector<std::string> environment_for(const Command& command) {
  const auto name_of = [](std::string_view entry) { return entry.substr(0, entry.find('=')); };
  std::vector<std::string> kept = command.variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = name_of(*entry);
    const bool is_anothers_key = name.starts_with(kKeyVariablePrefix) && name != command.key_variable;
    if (!is_anothers_key && std::ranges::count(kSecretVariables, name) == 0 &&
        std::ranges::count(command.variables, name, name_of) == 0)
      kept.emplace_back(*entry);
  }
  return kept;
}

std::vector<char*> argument_pointers(std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (auto& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] void report_errno_and_exit(int report) {
  const int cause = errno;
  [[maybe_unused]] const ssize_t written = ::write(report, &cause, sizeof cause);
  ::_exit(127);
}

// Runs between fork and exec, where another thread may hold any lock: system calls only.
[[noreturn]] void become(const Command& command, char* const* arguments, char* const* environment,
                         std::array<int, 4> descriptors, pid_t parent) {
  const int report = descriptors.back();
  if (::setpgid(0, 0) != 0 || ::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) report_errno_and_exit(report);
  if (::getppid() != parent) ::_exit(127);

  // Out of the way first, in case one of them has a number that another is about to get.
  for (int& descriptor : descriptors) {
    if (descriptor <= kReportDescriptor) descriptor = ::fcntl(descriptor, F_DUPFD, kReportDescriptor + 1);
  }
  int number = 0;
  for (const int descriptor : descriptors) {
    if (::dup3(descriptor, number, number == kReportDescriptor ? O_CLOEXEC : 0) < 0)
      report_errno_and_exit(report);
    ++number;
  }
  ::closefrom(kReportDescriptor + 1);

  struct sigaction by_default {};
  by_default.sa_handler = SIG_DFL;
  for (int signal = 1; signal < NSIG; ++signal) ::sigaction(signal, &by_default, nullptr);
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);

  if (::chdir(command.folder.c_str()) == 0) ::execve(command.program.c_str(), arguments, environment);
  report_errno_and_exit(kReportDescriptor);
}

}  // namespace

void Descriptor::reset(int number) {
  if (is_open()) ::close(number_);
  number_ = number;
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  read_end.reset(ends[0]);
  write_end.reset(ends[1]);
}

pid_t spawn(const Command& command, const std::array<int, 3>& streams) {
  std::vector<std::string> words = command.arguments;
  const auto arguments = argument_pointers(words);
  std::vector<std::string> variables = environment_for(command);
  const auto environment = argument_pointers(variables);
  const pid_t parent = ::getpid();
  Pipe report;

  const pid_t child = ::fork();
  if (child == 0) {
    become(command, arguments.data(), environment.data(),
           {streams[0], streams[1], streams[2], report.write_end.get()}, parent);
  }
  int cause = errno;
  if (child > 0) {
    report.write_end.reset();
    if (TEMP_FAILURE_RETRY(::read(report.read_end.get(), &cause, sizeof cause)) <= 0) return child;
    reap(child);
  }
  const bool interpreter = cause == ENOENT || cause == ENOEXEC;
  throw std::system_error(
      cause, std::generic_category(),
      "cannot run " + command.program.string() + (interpreter ? " (check its #! line)" : ""));
}

pid_t spawn_guard(pid_t group, int lifeline) {
  // A fork of this process would do, but would hold on to a copy of all its memory.
  std::vector<std::string> words = {"starflow-guard", "-c",
                                    "trap '' HUP INT QUIT TERM; read -r _; kill -KILL 0"};
  std::array<char*, 1> environment{};
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, lifeline, STDIN_FILENO);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  ::posix_spawnattr_setpgroup(&attributes, group);

  pid_t guard = -1;
  const int failure = ::posix_spawn(&guard, "/bin/sh", &actions, &attributes, argument_pointers(words).data(),
                                    environment.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return failure == 0 ? guard : -1;
}

int reap(pid_t child) {
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  return status;
}

}  // namespace starflow
