// A thin wrapper of SQLite's C interface.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "ports/unavailable.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace starflow::sqlite {

/// The longest wait for any lock.
inline constexpr std::chrono::milliseconds kLockWait{30'000};

struct Failure : Unavailable {
  Failure(const std::string& message, int result) : Unavailable(message), code(result) {}
  /// SQLite's primary result code.
  int code;
};

/// For a column of mixed types. Numbers sort before texts.
struct Value {
  std::variant<std::int64_t, double, std::string> held;
};

/// Bound as a blob, unless it `is_text`. A blob equals no text.
struct Bytes {
  std::string_view bytes;
  bool is_text = false;
};

/// One use of a cached statement. Text is bound without a copy, so it must outlive the rows.
class Statement {
 public:
  explicit Statement(sqlite3_stmt* statement);

  /// Starts over, with these as the parameters in order.
  template <class... Values>
  Statement& with(const Values&... values) {
    restart();
    return then(values...);
  }
  /// The parameters that follow.
  template <class... Values>
  Statement& then(const Values&... values) {
    (bind(++bound_, values), ...);
    return *this;
  }
  bool next_row();
  /// For a statement that writes. How many rows it changed.
  std::int64_t run();

  std::int64_t integer(int column) const;
  /// Valid until the next row.
  std::string_view text(int column) const;

 private:
  void restart();
  void bind(int index, std::int64_t value);
  void bind(int index, std::string_view value);
  void bind(int index, const Value& value);
  void bind(int index, Bytes value);
  void check(int result) const;

  /// Released by resetting it.
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
};

/// For one thread at a time. Calls throw Failure.
class Connection {
 public:
  explicit Connection(const std::filesystem::path& file);

  Statement prepare(std::string_view sql);
  void run(std::string_view sql) { prepare(sql).run(); }
  /// The first value of the first row.
  std::int64_t integer(std::string_view sql);
  /// Any number of statements, not cached.
  void run_script(const std::string& sql);
  /// Ends the transaction, if one is open.
  void roll_back() noexcept;

  sqlite3* handle() const { return handle_.get(); }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> statements_;
};

}  // namespace starflow::sqlite
