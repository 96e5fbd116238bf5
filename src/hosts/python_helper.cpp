#include "hosts/python_helper.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

namespace starflow {
namespace {

// A file in memory needs no writable folder, and leaves nothing behind after a crash.
int hold_in_memory(std::string_view bytes) {
  const int file = ::memfd_create("starflow-python", MFD_CLOEXEC);
  if (file < 0 || ::write(file, bytes.data(), bytes.size()) != std::ssize(bytes))
    throw std::system_error(errno, std::generic_category(), "cannot hold the Python helper in memory");
  return file;
}

}  // namespace

std::string python_helper_path() {
  static const int archive = hold_in_memory(python_archive().front().bytes);
  const auto process = std::filesystem::canonical("/proc/self");
  const auto prefix = std::filesystem::read_symlink(process / "exe").parent_path().parent_path();
  // The installed copy is for an actor in a sandbox, which cannot look into this process.
  return fmt::format("{}/fd/{}:{}", process.string(), archive, (prefix / "share/starflow/python").string());
}

}  // namespace starflow
