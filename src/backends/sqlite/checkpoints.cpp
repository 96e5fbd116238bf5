#include "backends/sqlite/checkpoints.hpp"

#include <sqlite3.h>

#include <mutex>

namespace starflow::sqlite {
namespace {

/// 144 and 192 MiB. Random ids touch the same index pages again and again, and a long log copies each once.
constexpr int kPagesToCopyAt = 36'864;
constexpr int kMostLogPages = 49'152;
constexpr std::chrono::milliseconds kCheckpointWait{2000};

// Before 3.51.3, SQLite corrupts the file if a commit restarts the log just as a checkpoint begins. So each
// checkpoint here has a reader beside it, which blocks either the restart or the copy, or runs with no
// writer.
void copy_log(const std::filesystem::path& file) {
  Connection reader(file);
  reader.run_script("BEGIN; PRAGMA schema_version");
  Connection(file).run_script("PRAGMA synchronous = FULL; PRAGMA wal_checkpoint(PASSIVE)");
}

}  // namespace

void Checkpoints::bound_log(int pages) {
  if (pages < pinned_pages_) pinned_pages_ = 0;
  const int grown = pages - pinned_pages_;
  if (grown < kMostLogPages) {
    if (copying_.valid() && copying_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    if (grown < kPagesToCopyAt) {
      // Another process may have restarted the log since that copy.
      copying_ = {};
      return;
    }
    if (!copying_.valid()) {
      copying_ = std::async(std::launch::async | std::launch::deferred, copy_log, file_);
      return;
    }
  }
  // Waits for the copy. If that failed, the log is intact and the writer copies all of it.
  copying_ = {};
  const std::unique_lock turn(turnstile_, deadline_in(kCheckpointWait));
  if (!turn || !outwait_other_writer()) return;
  // Another program may hold a snapshot for hours, and must not delay every commit.
  pinned_pages_ = restart_log() ? 0 : pages;
}

// With the turnstile held, no other begins. Giving up sooner would let two slow writers grow the log for
// ever.
bool Checkpoints::outwait_other_writer() {
  const bool alone = poll_until(deadline_in(kLockWait), [this] {
    return sqlite3_exec(writer_.handle(), "BEGIN IMMEDIATE", nullptr, nullptr, nullptr) == SQLITE_OK;
  });
  writer_.roll_back();
  return alone;
}

// Waits for the readers of older snapshots, so that the log starts over even when there is always a reader.
bool Checkpoints::restart_log() {
  const auto checkpoint = [this](int mode) {
    return sqlite3_wal_checkpoint_v2(writer_.handle(), nullptr, mode, nullptr, nullptr);
  };
  // Copying takes time of its own, which must not use up the wait for the readers.
  checkpoint(SQLITE_CHECKPOINT_PASSIVE);
  // After any other error the log is intact, and a later commit tries again.
  return poll_until(deadline_in(kCheckpointWait),
                    [&] { return checkpoint(SQLITE_CHECKPOINT_RESTART) != SQLITE_BUSY; });
}

}  // namespace starflow::sqlite
