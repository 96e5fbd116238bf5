#pragma once

#include <set>

#include "graph/graph.hpp"
#include "model/indicator.hpp"

namespace starflow {

std::optional<Indicator> value_meant_by(const std::string& text);
/// The first few stored documents of its dataset that are the same value.
std::set<std::string> namesakes_of(const Graph& graph, const Document& document);

/// The first few stored documents that have this id, or this value in `dataset` or in any.
std::set<std::string> documents_meant_by(const Graph& graph, const std::string& text,
                                         const std::string& dataset);

/// The id of the stored document that a user means: by its id, by a value as `add` reads it, or by the name
/// of an imported file, in `dataset` if that is not empty. Throws NotFound, or Invalid if several are meant.
std::string document_meant_by(const Graph& graph, const std::string& text, const std::string& dataset,
                              const std::function<void(const std::string& remark)>& remark = {});

/// {"id", "document", "first_seen", "last_seen", "sightings", "relations", "more_relations"}. The relations
/// are one {"predicate", "direction", "count", "ids"} for each kind, with the first few ids. Only stored
/// documents count, unless `any_end`.
Document show_document(const Graph& graph, const std::string& id, bool any_end = false);

/// How many documents each dtype has, in one dataset or in all.
Counts count_documents(const Graph& graph, const std::optional<std::string>& dataset);
/// {"name", "documents", "relations", "dtypes"}, by name.
Listing list_datasets(const Graph& graph, const Paging& paging);

}  // namespace starflow
