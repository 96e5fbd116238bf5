#include "sql/locks.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace starflow::sqlite {

bool FairLock::try_lock_until(Deadline deadline) {
  std::unique_lock lock(mutex_);
  const auto place = line_.emplace(line_.end());
  if (place->wait_until(lock, deadline, [&] { return place == line_.begin(); })) return true;
  line_.erase(place);
  return false;
}

void FairLock::unlock() {
  const std::lock_guard lock(mutex_);
  line_.pop_front();
  if (!line_.empty()) line_.front().notify_one();
}

FileLock::FileLock(const std::filesystem::path& file)
    : descriptor_(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), file.string());
}

FileLock::~FileLock() {
  // Closing alone would leave it with a child process that has not yet called exec.
  unlock();
  ::close(descriptor_);
}

bool FileLock::try_lock() {
  held_ = held_ || ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
  return held_;
}

bool FileLock::try_lock_until(Deadline deadline) {
  return poll_until(deadline, [this] { return try_lock(); });
}

void FileLock::unlock() {
  if (held_) ::flock(descriptor_, LOCK_UN);
  held_ = false;
}

}  // namespace starflow::sqlite
