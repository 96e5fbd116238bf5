#pragma once

#include "backends/couchdb/server.hpp"

namespace starflow::couchdb {

std::vector<std::optional<Record>> read_records(Server& server, Table table,
                                                std::span<const std::string> ids);
std::size_t count_fitting(Server& server, Table table, std::span<const std::string> ids);
std::vector<Counts> read_tallies(Server& server, std::span<const std::string> traces);

}  // namespace starflow::couchdb
