#include "sql/connection.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <system_error>

namespace starflow::sqlite {
namespace {

[[noreturn]] void throw_failure(sqlite3* handle, int result) {
  auto message = fmt::format("SQLite: {}", sqlite3_errmsg(handle));
  const int cause = sqlite3_system_errno(handle);
  if ((result == SQLITE_IOERR || result == SQLITE_CANTOPEN) && cause != 0) {
    message += fmt::format(" ({})", std::generic_category().message(cause));
  }
  throw Failure(message, result);
}

}  // namespace

Statement::Statement(sqlite3_stmt* statement) : statement_(statement, sqlite3_reset) {}

void Statement::restart() {
  sqlite3_reset(statement_.get());
  bound_ = 0;
}

void Statement::check(int result) const {
  if (result != SQLITE_OK) throw_failure(sqlite3_db_handle(statement_.get()), result);
}

void Statement::bind(int index, std::int64_t value) {
  check(sqlite3_bind_int64(statement_.get(), index, value));
}

void Statement::bind(int index, std::string_view value) {
  // A null pointer would bind NULL.
  const char* bytes = value.empty() ? "" : value.data();
  check(sqlite3_bind_text64(statement_.get(), index, bytes, value.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Statement::bind(int index, const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value.held)) return bind(index, *whole);
  if (const auto* text = std::get_if<std::string>(&value.held)) return bind(index, *text);
  check(sqlite3_bind_double(statement_.get(), index, std::get<double>(value.held)));
}

void Statement::bind(int index, Bytes value) {
  if (value.is_text) return bind(index, value.bytes);
  check(sqlite3_bind_blob64(statement_.get(), index, value.bytes.data(), value.bytes.size(), SQLITE_STATIC));
}

bool Statement::next_row() {
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) check(result);
  return result == SQLITE_ROW;
}

std::int64_t Statement::run() {
  next_row();
  return sqlite3_changes(sqlite3_db_handle(statement_.get()));
}

std::int64_t Statement::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string_view Statement::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Connection::Connection(const std::filesystem::path& file) : handle_(nullptr, sqlite3_close) {
  // Counting its memory would take a global lock for each allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(
      file.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  if (result != SQLITE_OK) throw_failure(opened, result);
  sqlite3_busy_timeout(opened, static_cast<int>(kLockWait.count()));
  // Keeps a statement from being planned again for each value bound to it.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr);
}

Statement Connection::prepare(std::string_view sql) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    sqlite3_stmt* prepared = nullptr;
    const int result = sqlite3_prepare_v3(handle(), sql.data(), static_cast<int>(sql.size()),
                                          SQLITE_PREPARE_PERSISTENT, &prepared, nullptr);
    if (result != SQLITE_OK) throw_failure(handle(), result);
    found = statements_.try_emplace(std::string(sql), prepared, sqlite3_finalize).first;
  }
  return Statement(found->second.get());
}

std::int64_t Connection::integer(std::string_view sql) {
  auto statement = prepare(sql);
  return statement.next_row() ? statement.integer(0) : 0;
}

void Connection::run_script(const std::string& sql) {
  const int result = sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr);
  if (result != SQLITE_OK) throw_failure(handle(), result);
}

void Connection::roll_back() noexcept {
  if (sqlite3_get_autocommit(handle()) == 0) sqlite3_exec(handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace starflow::sqlite
