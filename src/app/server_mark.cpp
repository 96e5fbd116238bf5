#include "app/server_mark.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "app/sources.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

std::filesystem::path mark_path(const std::filesystem::path& data) { return data / "server.lock"; }
std::filesystem::path settings_path(const std::filesystem::path& data) { return data / "server.json"; }

// Renamed into place, so that no reader sees a part.
void write_private(const std::filesystem::path& path, const std::string& text) {
  const std::string draft = fmt::format("{}.{}", path.string(), getpid());
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  const bool written =
      file >= 0 && write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  if (file >= 0) close(file);
  if (written && rename(draft.c_str(), path.c_str()) == 0) return;
  // A server must be able to start on a full disk.
  log::warning(fmt::format("cannot write {}, so other commands need their own --config", path.string()));
  unlink(draft.c_str());
  unlink(path.c_str());
}

}  // namespace

ServerMark::ServerMark(const std::filesystem::path& data, const Document& settings)
    : file_(open(mark_path(data).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0644)) {
  write_private(settings_path(data), to_json(settings));
  struct flock lock {
    .l_type = F_RDLCK, .l_whence = SEEK_SET
  };
  if (file_ < 0 || fcntl(file_, F_OFD_SETLK, &lock) != 0) {
    throw UsageError(fmt::format("cannot lock {}: {}", mark_path(data).string(), std::strerror(errno)));
  }
}

ServerMark::~ServerMark() { close(file_); }

bool server_runs_on(const std::filesystem::path& data) {
  const int file = open(mark_path(data).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  struct flock lock {
    .l_type = F_WRLCK, .l_whence = SEEK_SET
  };
  const bool held = fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(file);
  return held;
}

std::optional<Document> server_settings(const std::filesystem::path& data) {
  struct stat status {};
  if (!server_runs_on(data) || lstat(settings_path(data).c_str(), &status) != 0) return std::nullopt;
  if (status.st_uid == geteuid()) return parse_object(read_small_file(settings_path(data)));
  log::warning(
      "the server on this data folder is another user's, so its settings are not taken: pass --config");
  return std::nullopt;
}

}  // namespace starflow
