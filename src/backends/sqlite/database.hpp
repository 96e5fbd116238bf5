// The open file that a store and a bus share: who may write, transactions, and recovery from failed writes.
#pragma once

#include <atomic>
#include <exception>
#include <filesystem>
#include <functional>
#include <thread>
#include <vector>

#include "backends/sqlite/checkpoints.hpp"
#include "backends/sqlite/ledger.hpp"
#include "backends/sqlite/page_cache.hpp"
#include "ports/store.hpp"
#include "sql/connection.hpp"
#include "sql/locks.hpp"
#include "sql/readers.hpp"

namespace starflow::sqlite {

/// Thread safe.
class Database {
 public:
  using Reading = std::function<void(Connection&)>;
  using Writing = std::function<void(Connection&, Ledger&)>;

  /// Throws UsageError for a folder or file that cannot be used.
  explicit Database(const std::filesystem::path& data);

  /// All or nothing. A nested one that throws is undone alone.
  void transaction(const std::function<void()>& work);
  /// In this thread's transaction, which is lost if `work` throws; or else in a new one.
  void write(const Writing& work);
  /// Sees this thread's transaction, if it has one.
  void read(const Reading& work);
  /// As `read`, for the tables that the ledger keeps.
  void read_with_ledger(const Reading& work);
  void read_committed(const Reading& work) { readers_.read(work); }
  /// Only within a transaction. `action` must not throw.
  void after_commit(std::function<void()> action) { after_commit_.push_back(std::move(action)); }

  Compaction compact();
  bool ready();

  std::filesystem::path file() const { return data_ / "starflow.db"; }
  std::filesystem::path lock_file(std::string_view name) const { return data_ / "locks" / name; }

 private:
  bool in_transaction() const { return owner_ == std::this_thread::get_id(); }
  void run_outermost(const std::function<void()>& work, Deadline deadline);
  void run_nested(const std::function<void()>& work);
  void join(const std::function<void()>& work);
  void begin(Deadline deadline);
  void commit();
  void end();
  void note_failure(const Unavailable& failure);

  std::filesystem::path data_;
  FairLock writer_lock_;
  std::atomic<std::thread::id> owner_;

  // For the holder of writer_lock_.
  /// Held while waiting to write, so that a process that has just written must queue behind the waiter.
  FileLock turnstile_;
  Connection writer_;
  Ledger ledger_{writer_};
  /// Why the open transaction can no longer commit.
  std::exception_ptr lost_;
  std::vector<std::function<void()>> after_commit_;
  /// The write-ahead log's length if the last commit wrote to it, else zero.
  int log_pages_ = 0;
  Checkpoints checkpoints_{file(), writer_, turnstile_};
  PageCache page_cache_;

  Readers readers_;
  std::atomic<bool> failing_ = false;
  std::atomic<Deadline> next_probe_;
};

}  // namespace starflow::sqlite
