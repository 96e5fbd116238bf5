#include "hosts/command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

// Empty if it can be run.
std::string why_not_runnable(const std::filesystem::path& program) {
  std::error_code error;
  const auto status = std::filesystem::status(program, error);
  if (error) return error.message();
  if (!std::filesystem::is_regular_file(status)) return "it is not a file";
  return ::access(program.c_str(), X_OK) == 0 ? "" : "it is not executable (chmod +x)";
}

std::filesystem::path find_on_path(const std::string& name, const std::filesystem::path& folder) {
  const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  std::istringstream entries(path != nullptr ? path : "/usr/local/bin:/usr/bin:/bin");
  for (std::string entry; std::getline(entries, entry, ':');) {
    auto program = folder / entry / name;
    if (why_not_runnable(program).empty()) return program;
  }
  throw UsageError(fmt::format("cannot find the program \"{0}\" on PATH; for one in {1}, write \"./{0}\"",
                               printable(name), folder.string()));
}

}  // namespace

Command find_command(std::vector<std::string> words, const std::filesystem::path& folder) {
  if (words.empty() || words.front().empty()) throw UsageError("the command is empty");
  if (std::ranges::any_of(words, [](const auto& word) { return word.find('\0') != std::string::npos; })) {
    throw UsageError("the command holds a zero byte");
  }
  Command command{
      .arguments = std::move(words),
      .folder = folder.empty() ? std::filesystem::current_path() : std::filesystem::absolute(folder)};
  if (std::error_code error; !std::filesystem::is_directory(command.folder, error)) {
    throw UsageError(
        fmt::format("cannot run a command in {}: there is no such folder", command.folder.string()));
  }
  const std::string& name = command.arguments.front();
  command.program =
      name.find('/') == std::string::npos ? find_on_path(name, command.folder) : command.folder / name;
  if (const std::string reason = why_not_runnable(command.program); !reason.empty()) {
    throw UsageError(fmt::format("cannot run {}: {}", command.program.string(), reason));
  }
  return command;
}

}  // namespace starflow
