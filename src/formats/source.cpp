#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <memory>
#include <system_error>

#include "formats/reader.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

class InputFile {
 public:
  explicit InputFile(const std::string& path)
      : name_(path == "-" ? "standard input" : printable(path, 1000)),
        descriptor_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail(errno);
    struct stat status {};
    if (::fstat(descriptor_, &status) == 0 && S_ISDIR(status.st_mode)) {
      ::close(descriptor_);
      throw UsageError(fmt::format("cannot read {}: it is a folder; name the files in it", name_));
    }
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { ::close(descriptor_); }

  std::size_t read(std::span<char> into) const {
    while (true) {
      const ssize_t count = ::read(descriptor_, into.data(), into.size());
      if (count >= 0) return static_cast<std::size_t>(count);
      if (errno == EAGAIN) {
        // Whoever shares standard input may have made it non-blocking.
        pollfd readable{descriptor_, POLLIN, 0};
        ::poll(&readable, 1, -1);
      } else if (errno != EINTR) {
        fail(errno);
      }
    }
  }

 private:
  [[noreturn]] void fail(int cause) const {
    throw UsageError(fmt::format("cannot read {}: {}", name_, std::generic_category().message(cause)));
  }

  std::string name_;
  int descriptor_;
};

}  // namespace

ByteSource read_from(std::string_view bytes) {
  return [bytes](std::span<char> into) mutable {
    const std::size_t count = bytes.copy(into.data(), into.size());
    bytes.remove_prefix(count);
    return count;
  };
}

void check_readable(const std::string& path) {
  // Opening a named pipe only to close it would cut off its writer.
  if (std::error_code error; path != "-" && !std::filesystem::is_fifo(path, error)) open_input(path);
}

ByteSource open_input(const std::string& path) {
  return [file = std::make_shared<InputFile>(path)](std::span<char> into) { return file->read(into); };
}

std::string read_small_file(const std::filesystem::path& path) {
  constexpr std::size_t kLargestSettingsFile = std::size_t{64} << 20U;
  const ByteSource source = open_input(path.string());
  std::string bytes;
  std::array<char, 16384> piece{};
  while (const std::size_t size = source(piece)) {
    bytes.append(piece.data(), size);
    if (bytes.size() > kLargestSettingsFile)
      throw UsageError(fmt::format("{} is too large to hold settings", path.string()));
  }
  return bytes;
}

}  // namespace starflow
