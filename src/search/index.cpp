#include "search/index.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <future>

#include "ports/log.hpp"
#include "search/index_file.hpp"
#include "search/index_writer.hpp"

namespace starflow::search {
namespace {

constexpr std::int64_t kNoticeablyBehind = 20'000;

/// The file was filled from another store, or from a later state of this one.
struct ForeignIndex : Unavailable {
  ForeignIndex() : Unavailable("the store keeps changing under the search index") {}
};

std::string cursor_in(sqlite::Connection& index, Table table) {
  auto row = index.prepare("SELECT cursor FROM cursors WHERE name = ?");
  return std::string(row.with(table_name(table)).next_row() ? row.text(0) : "");
}

}  // namespace

// One caller's way through a table's changes. What was read before it began could miss that caller's writes.
struct Index::Pass {
  Table table;
  /// A server that only keeps up leaves the second core to its other work.
  bool reads_ahead = false;
  std::optional<std::int64_t> head;
  std::future<Batch> ahead;
};

std::shared_ptr<IndexFile> Index::file() {
  const std::lock_guard lock(mutex_);
  if (!file_ || !file_->is_in_place()) {
    filled_ = nullptr;
    file_ = std::make_shared<IndexFile>(std::filesystem::absolute(path_));
  }
  return file_;
}

void Index::with_sound_file(const std::function<void(IndexFile&)>& work) {
  for (int tries = 1;; ++tries) {
    const bool is_last = tries == 5;
    std::shared_ptr<IndexFile> used;
    try {
      work(*(used = file()));
      // A new connection may have opened its successor.
      if (used->is_in_place() || is_last) return;
    } catch (const ForeignIndex&) {
      if (is_last) throw;
      used->discard();
    } catch (const sqlite::Failure& failure) {
      // A file that is deleted a part at a time fails in many ways, so any is worth another try.
      if (is_last) throw;
      if (!used || !used->is_in_place() || !is_damage(failure)) continue;
      log::warning(fmt::format("the search index is made anew. {}", failure.what()));
      used->discard();
    }
  }
}

void Index::check_patience(const GiveUp& give_up) const {
  if (give_up && give_up())
    throw Unavailable(fmt::format("the search index is still about {} changes behind the store",
                                  std::max<std::int64_t>(behind_, 1)));
}

void Index::with_turn(IndexFile& file, const GiveUp& give_up, const std::function<void()>& work) const {
  while (!file.turn.try_lock_until(sqlite::deadline_in(std::chrono::milliseconds(250))))
    check_patience(give_up);
  const std::unique_lock turn(file.turn, std::adopt_lock);
  work();
}

void Index::in_transaction(IndexFile& file, const GiveUp& give_up, const std::function<void()>& work) const {
  sqlite::Connection& index = file.writer();
  for (bool has_begun = false; !has_begun;) {
    try {
      index.run("BEGIN IMMEDIATE");
      has_begun = true;
    } catch (const sqlite::Failure& failure) {
      if (failure.code != SQLITE_BUSY) throw;
      check_patience(give_up);
    }
  }
  try {
    work();
    index.run("COMMIT");
  } catch (...) {
    index.roll_back();
    throw;
  }
}

// The store is read outside the transaction, so that an index which is up to date is not written to.
bool Index::follow(IndexFile& file, Pass& pass, const GiveUp& give_up) {
  bool is_left = true;
  with_turn(file, give_up, [&] {
    const Table table = pass.table;
    sqlite::Connection& index = file.writer();
    const std::string cursor = cursor_in(index, table);
    auto ahead = pass.ahead.valid() ? std::optional(pass.ahead.get()) : std::nullopt;
    const Batch batch = ahead && ahead->cursor == cursor
                            ? std::move(*ahead)
                            : Batch::read(store_, table, cursor, Batch::Size::page);
    const Changes& changes = batch.changes;
    if (changes.is_foreign) throw ForeignIndex();
    behind_ = changes.left;
    const bool is_building = cursor.empty() && !batch.empty();
    if ((is_building || changes.left > kNoticeablyBehind) && filled_ != &file && !has_told_.exchange(true))
      log::info(
          fmt::format("{} the search index in {}", is_building ? "building" : "updating", path_.string()));
    pass.head = pass.head.value_or(changes.head);
    is_left = changes.left > 0 && changes.reached < pass.head;
    if (changes.next == cursor) return;
    if (is_left && pass.reads_ahead)
      pass.ahead = std::async(std::launch::async | std::launch::deferred, Batch::read, std::ref(store_),
                              table, changes.next, Batch::Size::bulk);
    in_transaction(file, give_up, [&] {
      // Another process may have got there first, with fewer changes than these.
      if (cursor_in(index, table) != cursor) return void(is_left = true);
      write_batch(index, batch);
      index.prepare("REPLACE INTO cursors VALUES(?, ?)").with(table_name(table), changes.next).run();
    });
  });
  return is_left;
}

// Sightings come first, so that a document is mostly written once, with its own.
bool Index::follow(const GiveUp& give_up) {
  bool is_left = false;
  with_sound_file([&](IndexFile& file) {
    for (const Table table : {Table::sightings, Table::documents}) {
      Pass pass{table};
      is_left = follow(file, pass, give_up);
      if (is_left) return;
    }
  });
  return is_left;
}

void Index::catch_up(IndexFile& file, const GiveUp& give_up) {
  for (const Table table : {Table::sightings, Table::documents}) {
    for (Pass pass{table, true}; follow(file, pass, give_up) && file.is_in_place();) check_patience(give_up);
  }
  if (!file.is_in_place()) throw ForeignIndex();
  filled_ = &file;
}

void Index::catch_up(const GiveUp& give_up) {
  with_sound_file([&](IndexFile& file) { catch_up(file, give_up); });
}

void Index::read(const GiveUp& give_up, const Work& work) {
  with_sound_file([&](IndexFile& file) {
    catch_up(file, give_up);
    file.read([&](sqlite::Connection& index) { work(index, file.recent); });
  });
}

void Index::read_on(const GiveUp& give_up, const Work& work) {
  with_sound_file([&](IndexFile& file) {
    if (filled_ != &file) catch_up(file, give_up);
    file.read([&](sqlite::Connection& index) { work(index, file.recent); });
  });
}

void Index::write(const GiveUp& give_up, const std::function<void(sqlite::Connection&)>& work) {
  with_sound_file([&](IndexFile& file) {
    catch_up(file, give_up);
    with_turn(file, give_up, [&] { in_transaction(file, give_up, [&] { work(file.writer()); }); });
  });
}

void Index::discard() {
  if (std::error_code error; std::filesystem::exists(path_, error)) file()->discard();
  const std::lock_guard lock(mutex_);
  filled_ = nullptr;
  file_.reset();
}

}  // namespace starflow::search
