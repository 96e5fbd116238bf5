#include "graph/actor_reads.hpp"

#include <fmt/core.h>

#include "graph/search.hpp"
#include "graph/walks.hpp"
#include "model/envelope.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostDocumentsRead = 10'000;
constexpr std::size_t kMostBytesRead = std::size_t{16} << 20U;

std::vector<Document> gather(const Graph& graph, std::size_t limit,
                             const std::function<Listing(const Paging&)>& list) {
  if (limit < 1 || limit > kMostDocumentsRead)
    throw Invalid(fmt::format("limit must be from 1 to {}", kMostDocumentsRead));
  std::vector<Document> documents;
  try {
    std::size_t bytes = 0;
    Paging paging;
    do {
      paging.limit = std::min<std::size_t>(limit - documents.size(), 1000);
      Listing page = list(paging);
      for (auto& entry : page.items)
        bytes += footprint(documents.emplace_back(std::move(entry.at("document").get_object())));
      if (bytes > kMostBytesRead)
        throw Invalid(fmt::format("the answer passes {} bytes; lower the limit", kMostBytesRead));
      paging.after = std::move(page.next);
    } while (!paging.after.empty() && documents.size() < limit);
  } catch (const NotFound&) {
    return {};
  } catch (const Unavailable& error) {
    // An outage of the store is waited out. An index that cannot be used must show, as a step that fails.
    if (!graph.store().ready()) throw;
    throw Failure::retryable(error.what());
  }
  return documents;
}

}  // namespace

std::vector<Document> ActorReads::related(const std::string& id, const RelatedOptions& options,
                                          const GiveUp& give_up) {
  const Graph graph{index_, give_up};
  const WalkFilter filter(listed_words({options.predicate}), options.direction,
                          listed_words({options.dtype}));
  return gather(graph, options.limit, [&](const Paging& paging) {
    return list_related(graph, id, static_cast<std::int64_t>(options.depth), filter, paging);
  });
}

std::vector<Document> ActorReads::search(const std::string& query, std::size_t limit, const GiveUp& give_up) {
  const Graph graph{index_, give_up};
  return gather(graph, limit, [&](const Paging& paging) {
    return search_documents(graph, {.query = query}, paging).listing;
  });
}

}  // namespace starflow
