// The one index of documents by all but their ids. Documents that are stored together mostly share their
// dataset, dtype, trace, date and parent. So an entry stands for a key and a block of 64 rows, with a bit for
// each row that has the key, and a batch adds far fewer entries than rows. This is part of the stored format.
//
// Links are shared by few rows, and would be most of the entries. But a step stores each relation straight
// after the document that it leads to. Such a relation needs no entry for that link while the document is
// there.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "ports/keys.hpp"
#include "sql/connection.hpp"

namespace starflow::sqlite {

enum class Posted : unsigned char { dataset, dtype, dataset_and_dtype, trace, link, parent };

/// A hash, below zero, which two texts may share. The key of a date is the date, which is above zero.
std::int64_t posting_key(Posted kind, std::string_view text, std::string_view second = {});
/// Those of the links come first.
std::vector<std::int64_t> postings_of(const Keys& keys);

/// Gathers a transaction's changes, to write each entry once and all of them in order.
class PostingChanges {
 public:
  explicit PostingChanges(Connection& writer) : writer_(writer) {}

  void add(std::int64_t key, std::int64_t seq);
  void remove(std::int64_t key, std::int64_t seq);
  void flush();
  void discard() { changes_.clear(); }

 private:
  struct Change {
    std::int64_t key;
    std::int64_t block;
    /// The bits to clear, and then those to set.
    std::uint64_t cleared = 0;
    std::uint64_t set = 0;
  };
  Change& change_for(std::int64_t key, std::int64_t seq);

  Connection& writer_;
  std::vector<Change> changes_;
};

/// The rows that have a key from `first` to `last`, in that order and then by `seq`. Of the first key, only
/// those past `passed`.
struct PostingRange {
  std::int64_t first;
  std::int64_t last;
  std::int64_t passed = 0;
  bool backward = false;
};
/// It returns false to end the visits.
using PostingVisitor = std::function<bool(std::int64_t key, std::int64_t seq)>;
/// False if the visitor ended it.
bool for_each_posted(Connection& connection, const PostingRange& range, const PostingVisitor& visit);
/// The same for one link, with the relation that needs no entry.
void for_each_linked(Connection& connection, std::string_view link, std::int64_t passed,
                     const PostingVisitor& visit);

}  // namespace starflow::sqlite
