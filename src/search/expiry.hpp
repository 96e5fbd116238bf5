#pragma once

#include "search/index.hpp"

namespace starflow::search {

/// Removes from the store the sightings, up to `until`, of documents that are no longer there. Only the index
/// knows in which record a document's first one is.
void expire_sightings(Index& index, Millis until, const GiveUp& give_up);

}  // namespace starflow::search
