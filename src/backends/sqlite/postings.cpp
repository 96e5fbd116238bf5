#include "backends/sqlite/postings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>

#include "backends/sqlite/index_keys.hpp"
#include "backends/sqlite/packed_text.hpp"

namespace starflow::sqlite {
namespace {

constexpr std::int64_t kBlockRows = 64;
/// The keys of a document and of its relation are among so many.
constexpr std::size_t kRecentChanges = 24;
constexpr std::size_t kMostChangesHeld = 65'536;
constexpr std::size_t kEntriesTogether = 32;

std::uint64_t bit_of(std::int64_t seq) { return std::uint64_t{1} << static_cast<unsigned>(seq % kBlockRows); }

std::string setting_sql(std::size_t entries) {
  std::string values = "(?, ?, ?)";
  while (--entries > 0) values += ", (?, ?, ?)";
  return fmt::format(
      "INSERT OR IGNORE INTO postings VALUES{} ON CONFLICT DO UPDATE SET bits = bits | excluded.bits",
      values);
}

}  // namespace

// FNV-1a, cut to the 47 bits that SQLite stores in six bytes.
std::int64_t posting_key(Posted kind, std::string_view text, std::string_view second) {
  std::uint64_t hash = 0xCBF29CE484222325;
  const auto mix = [&](unsigned char byte) { hash = (hash ^ byte) * 0x100000001B3; };
  std::ranges::for_each(text, mix);
  mix(0xFF);
  std::ranges::for_each(second, mix);
  mix(static_cast<unsigned char>(kind));
  return ~static_cast<std::int64_t>(hash >> 17U);
}

std::vector<std::int64_t> postings_of(const Keys& keys) {
  std::vector<std::int64_t> all;
  all.reserve(7 + keys.links.size());
  const auto post = [&](Posted kind, std::string_view text, std::string_view second = {}) {
    if (!text.empty()) all.push_back(posting_key(kind, text, second));
  };
  for (const std::string_view link : keys.links) post(Posted::link, link);
  post(Posted::dataset, keys.dataset);
  post(Posted::dtype, keys.dtype);
  post(Posted::dataset_and_dtype, keys.dtype, keys.dataset);
  post(Posted::trace, keys.trace);
  for (const std::string_view parent : keys.parents) post(Posted::parent, parent);
  if (keys.at > 0) all.push_back(keys.at);
  return all;
}

PostingChanges::Change& PostingChanges::change_for(std::int64_t key, std::int64_t seq) {
  const std::int64_t block = seq / kBlockRows;
  const auto recent = std::span(changes_).last(std::min(changes_.size(), kRecentChanges));
  const auto found = std::find_if(recent.rbegin(), recent.rend(),
                                  [&](const Change& each) { return each.key == key && each.block == block; });
  if (found != recent.rend()) return *found;
  if (changes_.size() == kMostChangesHeld) flush();
  return changes_.emplace_back(Change{key, block});
}

void PostingChanges::add(std::int64_t key, std::int64_t seq) { change_for(key, seq).set |= bit_of(seq); }

void PostingChanges::remove(std::int64_t key, std::int64_t seq) {
  Change& change = change_for(key, seq);
  change.cleared |= bit_of(seq);
  change.set &= ~bit_of(seq);
}

void PostingChanges::flush() {
  if (changes_.empty()) return;
  std::ranges::stable_sort(changes_, {}, [](const Change& each) { return std::pair(each.key, each.block); });
  auto last = changes_.begin();
  for (const Change& next : std::span(changes_).subspan(1)) {
    if (next.key != last->key || next.block != last->block) {
      *++last = next;
    } else {
      last->cleared |= next.cleared;
      last->set = (last->set & ~next.cleared) | next.set;
    }
  }
  changes_.erase(last + 1, changes_.end());

  auto drop = writer_.prepare("DELETE FROM postings WHERE key = ? AND block = ? AND bits & ? = 0");
  auto clear =
      writer_.prepare("UPDATE OR IGNORE postings SET bits = bits & ?3 WHERE key = ?1 AND block = ?2");
  for (const auto& [key, block, cleared, set] : changes_) {
    const auto kept = static_cast<std::int64_t>(~cleared);
    if (cleared != 0 && drop.with(key, block, kept).run() == 0) clear.with(key, block, kept).run();
  }
  std::erase_if(changes_, [](const Change& each) { return each.set == 0; });
  static const std::string one = setting_sql(1);
  static const std::string many = setting_sql(kEntriesTogether);
  for (std::span left(changes_); !left.empty();) {
    const std::size_t count = left.size() < kEntriesTogether ? 1 : kEntriesTogether;
    auto statement = writer_.prepare(count == 1 ? one : many);
    for (const Change& each : std::exchange(left, left.subspan(count)).first(count))
      statement.then(each.key, each.block, static_cast<std::int64_t>(each.set));
    statement.run();
  }
  changes_.clear();
}

bool for_each_posted(Connection& connection, const PostingRange& range, const PostingVisitor& visit) {
  auto entries = connection.prepare(
      range.backward
          ? "SELECT * FROM postings WHERE (key, block) <= (?, ?) AND key >= ? ORDER BY key DESC, block DESC"
          : "SELECT * FROM postings WHERE (key, block) >= (?, ?) AND key <= ? ORDER BY key, block");
  for (entries.with(range.first, range.passed / kBlockRows, range.last); entries.next_row();) {
    const std::int64_t key = entries.integer(0);
    for (auto bits = static_cast<std::uint64_t>(entries.integer(2)); bits != 0;) {
      const int place = range.backward ? 63 - std::countl_zero(bits) : std::countr_zero(bits);
      const std::int64_t seq = entries.integer(1) * kBlockRows + place;
      bits &= ~bit_of(seq);
      const bool is_passed =
          key == range.first && (range.backward ? seq >= range.passed : seq <= range.passed);
      if (!is_passed && !visit(key, seq)) return false;
    }
  }
  return true;
}

void for_each_linked(Connection& connection, std::string_view link, std::int64_t passed,
                     const PostingVisitor& visit) {
  const std::int64_t key = posting_key(Posted::link, link);
  auto row = connection.prepare(
      "SELECT seq FROM documents WHERE link = ?2 AND seq = (SELECT seq + 1 FROM documents WHERE key = ?1 AND "
      "id = ?2)");
  const PackedText packed(link);
  std::int64_t unposted =
      row.with(id_key(Table::documents, link), Bytes(packed)).next_row() ? row.integer(0) : 0;
  const auto visit_unposted = [&](std::int64_t before) {
    const std::int64_t seq = unposted <= before ? std::exchange(unposted, 0) : 0;
    return seq == 0 || seq <= passed || seq == before || visit(key, seq);
  };
  if (for_each_posted(connection, {key, key, passed}, [&](std::int64_t /*key*/, std::int64_t seq) {
        return visit_unposted(seq) && visit(key, seq);
      }))
    visit_unposted(INT64_MAX);
}

}  // namespace starflow::sqlite
