#pragma once

#include <boost/dynamic_bitset.hpp>

#include "search/clause.hpp"

namespace starflow::search {

/// A bit for each node of the index, by its number.
using NodeSet = boost::dynamic_bitset<std::uint64_t>;

/// The stored documents that match.
NodeSet find_matches(sqlite::Connection& index, const Clause& clause);

}  // namespace starflow::search
