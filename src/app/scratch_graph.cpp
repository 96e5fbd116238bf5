#include "app/scratch_graph.hpp"

#include "backends/sqlite/sqlite.hpp"
#include "graph/actor_reads.hpp"
#include "model/hash.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

class ScratchGraph final : public GraphReader {
 public:
  explicit ScratchGraph(const std::map<std::string, Document, std::less<>>& documents)
      : documents_(documents) {}
  ScratchGraph(const ScratchGraph&) = delete;
  ScratchGraph& operator=(const ScratchGraph&) = delete;
  ~ScratchGraph() override {
    index_.reset();
    store_.reset();
    if (std::error_code ignored; !folder_.empty()) std::filesystem::remove_all(folder_, ignored);
  }

  std::vector<Document> related(const std::string& id, const RelatedOptions& options,
                                const GiveUp& give_up) override {
    return ActorReads(index()).related(id, options, give_up);
  }
  std::vector<Document> search(const std::string& query, std::size_t limit, const GiveUp& give_up) override {
    return ActorReads(index()).search(query, limit, give_up);
  }

 private:
  search::Index& index() {
    const std::lock_guard lock(mutex_);
    if (index_) return *index_;
    folder_ = std::filesystem::temp_directory_path() / ("starflow-" + new_ulid(0));
    std::filesystem::create_directory(folder_);
    std::filesystem::permissions(folder_, std::filesystem::perms::owner_all);
    store_ = open_sqlite_store(folder_);
    store_->put(Table::documents, map_to(documents_, [](const auto& each) {
                  return Write{each.first, {}, &each.second};
                }));
    return index_.emplace(*store_, folder_ / "index.db");
  }

  const std::map<std::string, Document, std::less<>>& documents_;
  std::mutex mutex_;
  std::filesystem::path folder_;
  std::unique_ptr<Store> store_;
  std::optional<search::Index> index_;
};

}  // namespace

std::unique_ptr<GraphReader> scratch_graph(const std::map<std::string, Document, std::less<>>& documents) {
  return std::make_unique<ScratchGraph>(documents);
}

}  // namespace starflow
