#pragma once

#include "search/batch.hpp"
#include "sql/connection.hpp"

namespace starflow::search {

/// Brings the index into line with these changes, within the caller's transaction. The
/// result depends neither on the order in which records come, nor on how often.
void write_batch(sqlite::Connection& index, const Batch& batch);

}  // namespace starflow::search
