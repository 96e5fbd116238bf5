// How ids are made. Stored data depends on every one of these staying as it is.
#pragma once

#include <string>
#include <string_view>

#include "model/time.hpp"
#include "starflow/document.hpp"

namespace starflow {

/// For a document that arrives without one.
std::string id_for_arrival(const Document& document, std::string_view message_id, Millis now);

/// "<dtype>:<dataset>:<key>", escaped so that no two collide, and hashed when long.
std::string keyed_id(std::string_view dtype, std::string_view dataset, std::string_view key);
std::string relation_id(std::string_view dataset, std::string_view source, std::string_view predicate,
                        std::string_view target);
std::string recurring_target_id(const Document& target);

/// Of the trace that starts at a root. `occasion` tells a root's firings and updates apart.
std::string trace_id_for(std::string_view root_id, std::string_view occasion = {});

}  // namespace starflow
