#include "backends/sqlite/database.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <system_error>
#include <utility>

#include "backends/sqlite/commit.hpp"
#include "backends/sqlite/format.hpp"
#include "backends/sqlite/packed_text.hpp"
#include "model/error.hpp"
#include "ports/log.hpp"

namespace starflow::sqlite {
namespace {

constexpr std::chrono::milliseconds kProbeEvery{250};
constexpr std::chrono::milliseconds kProbeWait{50};

// However small the cache is, 47 MiB of changed pages wait for their commit. (A multiple of 256 means "off".)
constexpr const char* kWriterSettings = R"(
  PRAGMA synchronous = FULL;
  PRAGMA cache_spill = 12000;
  PRAGMA temp_store = MEMORY;
  PRAGMA secure_delete = FAST;
  PRAGMA journal_size_limit = 268435456;
)";

[[noreturn]] void throw_busy() {
  throw Failure("SQLite: the database is busy with another writer", SQLITE_BUSY);
}

[[noreturn]] void refuse_folder(const std::filesystem::path& data, std::string_view cause) {
  throw UsageError(
      fmt::format("Cannot write to the data folder {}: {}. Make it writable, or name another with --data.",
                  data.string(), cause));
}

/// Absolute, so that SQLite never takes it for a URI.
std::filesystem::path make_data_folder(const std::filesystem::path& data) {
  std::filesystem::create_directories(data / "locks");
  return std::filesystem::absolute(data / "");
}

int note_log_pages(void* log_pages, sqlite3* /*handle*/, const char* /*schema*/, int pages) {
  *static_cast<int*>(log_pages) = pages;
  return SQLITE_OK;
}

}  // namespace

Database::Database(const std::filesystem::path& data) try
    : data_(make_data_folder(data)),
      turnstile_(lock_file("writer")),
      writer_(file()),
      readers_(file(), add_packing_functions) {
  if (sqlite3_db_readonly(writer_.handle(), "main") != 0) refuse_folder(data, "starflow.db is read-only");
  const std::unique_lock turn(turnstile_, deadline_in(kLockWait));
  if (!turn) throw_busy();
  add_packing_functions(writer_);
  ensure_format(writer_, file());
  writer_.run_script(kWriterSettings);
  // SQLite's own waits grow to 100 ms, and its own checkpoints give up at the first reader.
  sqlite3_busy_timeout(writer_.handle(), 0);
  sqlite3_wal_hook(writer_.handle(), note_log_pages, &log_pages_);
} catch (const std::system_error& error) {
  refuse_folder(data, error.code().message());
} catch (const Failure& failure) {
  if (failure.code == SQLITE_CANTOPEN || failure.code == SQLITE_READONLY) refuse_folder(data, failure.what());
}

void Database::transaction(const std::function<void()>& work) {
  if (in_transaction()) {
    run_nested(work);
  } else {
    run_outermost(work, deadline_in(kLockWait));
  }
}

void Database::write(const Writing& work) {
  const auto apply = [&] { work(writer_, ledger_); };
  if (in_transaction()) {
    join(apply);
  } else {
    run_outermost(apply, deadline_in(kLockWait));
  }
}

void Database::read(const Reading& work) {
  if (in_transaction()) {
    join([&] { work(writer_); });
  } else {
    readers_.read(work);
  }
}

void Database::read_with_ledger(const Reading& work) {
  if (in_transaction()) join([this] { ledger_.flush(); });
  read(work);
}

// SQLite may answer an error by rolling back, and then each later statement would commit by itself. So the
// transaction stays lost even if the caller swallows the exception.
void Database::join(const std::function<void()>& work) {
  if (lost_) std::rethrow_exception(lost_);
  try {
    work();
  } catch (...) {
    lost_ = std::current_exception();
    throw;
  }
}

void Database::run_nested(const std::function<void()>& work) {
  join([this] {
    ledger_.flush();
    writer_.run("SAVEPOINT nested");
  });
  try {
    work();
  } catch (...) {
    join([this] {
      ledger_.discard();
      writer_.run_script("ROLLBACK TO nested; RELEASE nested");
    });
    throw;
  }
  join([this] { writer_.run("RELEASE nested"); });
}

void Database::run_outermost(const std::function<void()>& work, Deadline deadline) {
  const std::unique_lock writing(writer_lock_, deadline);
  try {
    if (!writing) throw_busy();
    begin(deadline);
    work();
    commit();
  } catch (const Failure& failure) {
    note_failure(failure);
    if (writing) end();
    throw;
  } catch (...) {
    if (writing) end();
    throw;
  }
  end();
  if (log_pages_ > 0) checkpoints_.bound_log(log_pages_);
}

void Database::begin(Deadline deadline) {
  const std::unique_lock turn(turnstile_, deadline);
  const auto try_begin = [this] {
    try {
      writer_.run("BEGIN IMMEDIATE");
      return true;
    } catch (const Failure& failure) {
      if (failure.code != SQLITE_BUSY) throw;
      return false;
    }
  };
  if (!turn || !poll_until(deadline, try_begin)) throw_busy();
  page_cache_.fit(writer_);
  owner_ = std::this_thread::get_id();
  log_pages_ = 0;
}

void Database::commit() {
  join([this] {
    ledger_.flush();
    commit_in_large_writes(writer_);
  });
  for (const auto& action : after_commit_) action();
  if (log_pages_ > 0 && failing_.exchange(false)) log::info("SQLite: writing works again");
}

void Database::end() {
  writer_.roll_back();
  ledger_.discard();
  after_commit_.clear();
  lost_ = nullptr;
  owner_ = std::thread::id();
}

void Database::note_failure(const Unavailable& failure) {
  next_probe_ = deadline_in(kProbeEvery);
  if (!failing_.exchange(true))
    log::warning(fmt::format("Cannot write to {}. {}", file().string(), failure.what()));
}

Compaction Database::compact() {
  const auto size = [this] {
    std::error_code no_log;
    const auto log = std::filesystem::file_size(file() += "-wal", no_log);
    return std::filesystem::file_size(file()) + (no_log ? 0 : log);
  };
  const std::uint64_t before = size();
  const std::unique_lock writing(writer_lock_, deadline_in(kLockWait));
  if (!writing) throw_busy();
  const std::unique_lock turn(turnstile_, deadline_in(kLockWait));
  if (!turn) throw_busy();
  // Not the writer, which would keep the new copy in memory.
  Connection connection(file());
  connection.run_script("PRAGMA synchronous = FULL; VACUUM");
  const bool shortened = poll_until(
      deadline_in(kLockWait), [&] { return connection.integer("PRAGMA wal_checkpoint(TRUNCATE)") == 0; });
  if (!shortened)
    throw Unavailable("another program keeps reading the database, so its file cannot shrink yet");
  return {before, size()};
}

bool Database::ready() {
  auto due = next_probe_.load();
  if (!failing_ || in_transaction() || std::chrono::steady_clock::now() < due ||
      !next_probe_.compare_exchange_strong(due, deadline_in(kProbeEvery))) {
    return !failing_;
  }
  try {
    // More than the few pages that even a full disk may have room for.
    run_outermost([this] { writer_.run("REPLACE INTO probe VALUES(1, randomblob(262144))"); },
                  deadline_in(kProbeWait));
  } catch (const std::exception&) {
    return false;
  }
  return !failing_;
}

}  // namespace starflow::sqlite
