#include "sql/temporary_set.hpp"

namespace starflow {

TemporarySet::TemporarySet() {
  connection_.run_script("PRAGMA journal_mode = OFF; CREATE TABLE members(text UNIQUE); BEGIN");
}

bool TemporarySet::insert(std::string_view text) {
  const bool is_new = connection_.prepare("INSERT OR IGNORE INTO members VALUES(?)").with(text).run() > 0;
  size_ += is_new ? 1 : 0;
  return is_new;
}

bool TemporarySet::contains(std::string_view text) {
  return connection_.prepare("SELECT 1 FROM members WHERE text = ?").with(text).next_row();
}

void TemporarySet::for_each(const std::function<void(const std::string&)>& visit) {
  for (auto rows = connection_.prepare("SELECT text FROM members ORDER BY rowid"); rows.next_row();)
    visit(std::string(rows.text(0)));
}

void TemporarySet::for_each_part(const std::function<void(const std::vector<std::string>&)>& visit) {
  for (std::int64_t passed = 0; passed < size_;) {
    std::vector<std::string> members;
    auto rows = connection_.prepare("SELECT text FROM members WHERE rowid > ? ORDER BY rowid LIMIT 1000");
    for (rows.with(passed); rows.next_row(); ++passed) members.emplace_back(rows.text(0));
    visit(members);
  }
}

TemporaryMap::TemporaryMap() {
  connection_.run_script("PRAGMA journal_mode = OFF; CREATE TABLE entries(key UNIQUE, value); BEGIN");
}

void TemporaryMap::set(std::string_view key, std::string_view value) {
  connection_.prepare("REPLACE INTO entries VALUES(?, ?)").with(key, value).run();
}

std::string TemporaryMap::get(std::string_view key) {
  auto row = connection_.prepare("SELECT value FROM entries WHERE key = ?");
  return std::string(row.with(key).next_row() ? row.text(0) : "");
}

TemporaryDigests::TemporaryDigests() {
  connection_.run_script(
      "PRAGMA journal_mode = OFF; PRAGMA cache_size = -12288; CREATE TABLE members(digest INTEGER PRIMARY "
      "KEY); BEGIN");
}

bool TemporaryDigests::insert(std::uint64_t digest) {
  return connection_.prepare("INSERT OR IGNORE INTO members VALUES(?)")
             .with(static_cast<std::int64_t>(digest))
             .run() > 0;
}

}  // namespace starflow
