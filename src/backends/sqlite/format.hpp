// What the file holds.
#pragma once

#include <filesystem>

#include "ports/store.hpp"
#include "sql/connection.hpp"

namespace starflow::sqlite {

/// Of the tables. Throws UsageError for another program's file, or a newer format.
StoreState state_of(Connection& connection, const std::filesystem::path& file);

/// Lays out an empty file, or checks one that exists and brings its tables up to date. Throws UsageError for
/// a newer format, or an older one that is in use. One process at a time may call it.
void ensure_format(Connection& connection, const std::filesystem::path& file);

/// Whether the tables are of this format, and the records in them may not be.
bool is_upgrading(Connection& connection);
void end_upgrade(Connection& connection);

}  // namespace starflow::sqlite
