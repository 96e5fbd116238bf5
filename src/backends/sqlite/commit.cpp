#include "backends/sqlite/commit.hpp"

#include <sqlite3.h>

#include <array>
#include <cstring>
#include <memory>
#include <utility>

namespace starflow::sqlite {
namespace {

/// Stands in for the methods of the log's file during one COMMIT. What it still holds at its end belongs to
/// a commit that failed, and is dropped: by then another process may be writing there.
class GatheredLog : public sqlite3_io_methods {
 public:
  explicit GatheredLog(sqlite3_file& file)
      : sqlite3_io_methods(*file.pMethods), file_(file), real_(*std::exchange(file.pMethods, this)) {
    xWrite = [](sqlite3_file* log, const void* bytes, int size, sqlite3_int64 offset) {
      return of(log).write(static_cast<const char*>(bytes), size, offset);
    };
    xRead = [](sqlite3_file* log, void* bytes, int size, sqlite3_int64 offset) {
      const int result = of(log).flush();
      return result != SQLITE_OK ? result : of(log).real_.xRead(log, bytes, size, offset);
    };
    xSync = [](sqlite3_file* log, int flags) {
      const int result = of(log).flush();
      return result != SQLITE_OK ? result : of(log).real_.xSync(log, flags);
    };
  }
  GatheredLog(const GatheredLog&) = delete;
  GatheredLog& operator=(const GatheredLog&) = delete;
  ~GatheredLog() { file_.pMethods = &real_; }

 private:
  /// SQLite's own file takes less than 128 KiB a call. Its largest page is 64 KiB.
  static constexpr int kCapacity = 120 << 10;
  static constexpr int kFrameHeaderBytes = 24;

  static GatheredLog& of(sqlite3_file* log) {
    return *static_cast<GatheredLog*>(const_cast<sqlite3_io_methods*>(log->pMethods));
  }

  int write(const char* bytes, int size, sqlite3_int64 offset) {
    if (offset != start_ + held_ || held_ + size > kCapacity) {
      if (const int result = flush(); result != SQLITE_OK) return result;
      start_ = offset;
    }
    std::memcpy(buffer_.data() + held_, bytes, size);
    held_ += size;
    // Readers may look as soon as the frame that ends a transaction is written. Its second word is not zero.
    if (size == kFrameHeaderBytes && (bytes[4] | bytes[5] | bytes[6] | bytes[7]) != 0) ending_ = true;
    return ending_ ? flush() : SQLITE_OK;
  }

  int flush() {
    const int size = std::exchange(held_, 0);
    return size == 0 ? SQLITE_OK
                     : real_.xWrite(&file_, buffer_.data(), size, std::exchange(start_, start_ + size));
  }

  sqlite3_file& file_;
  const sqlite3_io_methods& real_;
  sqlite3_int64 start_ = 0;
  int held_ = 0;
  bool ending_ = false;
  std::array<char, kCapacity> buffer_;
};

}  // namespace

void commit_in_large_writes(Connection& connection) {
  sqlite3_file* log = nullptr;
  sqlite3_file_control(connection.handle(), "main", SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&log));
  if (log == nullptr || log->pMethods == nullptr) return connection.run("COMMIT");
  const auto gathered = std::make_unique<GatheredLog>(*log);
  connection.run("COMMIT");
}

}  // namespace starflow::sqlite
