#pragma once

#include <array>
#include <mutex>
#include <set>

#include "ports/keys.hpp"
#include "ports/store.hpp"

namespace starflow {

/// Deterministic, and not atomic. Meant for small tables: only a prefix narrows the scan of `list`.
class MemoryStore final : public Store {
 public:
  std::vector<std::optional<Record>> get(Table table, std::span<const std::string> ids) override;
  std::vector<Written> put(Table table, std::span<const Write> writes) override;
  Page list(const Query& query) override;
  std::size_t count_fitting(Table table, std::span<const std::string> ids) override;
  void find(Table table, By by, std::span<const std::string> keys, const IdVisitor& visit) override;
  std::vector<std::string> lists(Table table) override;
  Changes changes(Table table, const std::string& after, std::size_t limit) override;
  std::vector<Counts> tally(std::span<const std::string> traces) override;
  bool ready() override { return true; }

 private:
  struct Row {
    Record record;
    /// Point into the record.
    Keys keys;
    std::int64_t seq = 0;
    std::int64_t generation = 0;
  };
  using Rows = std::map<std::string, Row, std::less<>>;

  Rows& rows_of(Table table) { return tables_.at(static_cast<std::size_t>(table)); }
  Written apply(Table table, const Write& write);
  void add_counts(Table table, const Row& row, std::int64_t sign);

  std::mutex mutex_;
  std::array<Rows, kTableCountWithOld> tables_;
  std::set<std::pair<Table, std::string>> deleted_;
  std::map<std::string, Counts, std::less<>> sums_;
  /// The writes to followed tables, in order.
  std::map<Table, std::vector<std::string>> history_;
  std::int64_t writes_ = 0;
};

}  // namespace starflow
