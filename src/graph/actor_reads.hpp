#pragma once

#include "ports/graph_reader.hpp"
#include "search/index.hpp"

namespace starflow {

class ActorReads final : public GraphReader {
 public:
  explicit ActorReads(search::Index& index) : index_(index) {}

  std::vector<Document> related(const std::string& id, const RelatedOptions& options,
                                const GiveUp& give_up) override;
  std::vector<Document> search(const std::string& query, std::size_t limit, const GiveUp& give_up) override;

 private:
  search::Index& index_;
};

}  // namespace starflow
