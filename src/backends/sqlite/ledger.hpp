#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "backends/sqlite/postings.hpp"
#include "ports/store.hpp"
#include "sql/connection.hpp"

namespace starflow::sqlite {

/// The counters and postings that a transaction changes, gathered in memory so that each is written once.
class Ledger {
 public:
  /// Numbers a table's rows, never with a number used before. AUTOINCREMENT would cost a write for each row.
  struct Sequence {
    std::int64_t last = 0;
    /// Set after a delete, when the table may no longer show its highest number.
    bool must_save = false;
    /// Whether a row of the table has been deleted before that.
    bool was_saved = false;
  };

  /// The changes to one trace's sums, of which it has few.
  struct Sums {
    void add(std::string_view name, std::int64_t change);
    std::vector<std::pair<std::string, std::int64_t>> changes;
  };

  explicit Ledger(Connection& writer) : writer_(writer) {}

  Sequence& sequence(std::string_view table);
  Sums& sums_of(std::string_view trace);
  PostingChanges& postings() { return postings_; }
  void add_to_queue(std::string_view queue, std::int64_t change);

  void flush();
  void discard();

 private:
  void flush_sums();

  Connection& writer_;
  std::map<std::string, Sequence, std::less<>> sequences_;
  std::map<std::string, Sums, std::less<>> sums_;
  Counts queues_;
  PostingChanges postings_{writer_};
};

/// A trace's sums as they are stored.
Counts read_tally(Connection& connection, std::string_view trace);

}  // namespace starflow::sqlite
