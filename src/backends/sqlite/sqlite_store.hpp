#pragma once

#include <memory>

#include "backends/sqlite/database.hpp"
#include "ports/store.hpp"

namespace starflow::sqlite {

class SqliteStore final : public Store {
 public:
  SqliteStore(std::shared_ptr<Database> database, bool atomic)
      : database_(std::move(database)), atomic_(atomic) {}

  std::vector<std::optional<Record>> get(Table table, std::span<const std::string> ids) override;
  std::size_t count_fitting(Table table, std::span<const std::string> ids) override;
  std::vector<std::string> revisions(Table table, std::span<const std::string> ids) override;
  Preparer preparer() const override;
  std::vector<Written> put(Table table, std::span<const Write> writes) override;
  Page list(const Query& query) override;
  void find(Table table, By by, std::span<const std::string> keys, const IdVisitor& visit) override;
  std::vector<std::string> lists(Table table) override;
  Changes changes(Table table, const std::string& after, std::size_t limit) override;
  std::vector<Counts> tally(std::span<const std::string> traces) override;
  bool atomic() const override { return atomic_; }
  void transaction(const std::function<void()>& work) override;
  bool outdated() override;
  void upgrade(const std::function<void()>& rewrite) override;
  Compaction compact() override;
  bool ready() override { return database_->ready(); }

 private:
  std::shared_ptr<Database> database_;
  bool atomic_;
};

}  // namespace starflow::sqlite
