#pragma once

#include "sql/connection.hpp"

namespace starflow::sqlite {

/// Runs COMMIT, in WAL mode only. SQLite makes two system calls for each page that it appends to its log,
/// which cost five times what the bytes do. Here they reach the file in large pieces: the same bytes, before
/// the same sync.
void commit_in_large_writes(Connection& connection);

}  // namespace starflow::sqlite
