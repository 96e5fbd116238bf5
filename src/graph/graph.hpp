#pragma once

#include "graph/listing.hpp"
#include "search/index.hpp"

namespace starflow {

/// What a question that needs the search index is put to.
struct Graph {
  search::Index& index;
  /// Ends the wait for the index to catch up.
  search::GiveUp give_up;

  Store& store() const { return index.store(); }
  /// For the first page of an answer the index catches up.
  void read(const Paging& paging, const search::Index::Work& work) const {
    paging.after.empty() ? index.read(give_up, work) : index.read_on(give_up, work);
  }
};

/// Gives each {"id"} its "document" from the store. Those that are not stored go, unless it `keeps_all`.
void add_documents(const Graph& graph, json::array& entries, bool keeps_all = false);

/// A cursor that is a few numbers. `numbers_in` throws Invalid unless there are `count`.
std::string cursor_of(std::initializer_list<std::int64_t> numbers);
std::vector<std::int64_t> numbers_in(std::string_view cursor, std::size_t count);

}  // namespace starflow
