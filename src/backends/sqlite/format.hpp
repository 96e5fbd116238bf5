// What the file holds.
#pragma once

#include <filesystem>

#include "sql/connection.hpp"

namespace starflow::sqlite {

/// Lays out an empty file, or checks one that exists and brings its tables up to date. Throws UsageError for
/// a newer format, or an older one that is in use. One process at a time may call it.
void ensure_format(Connection& connection, const std::filesystem::path& file);

/// Whether the tables are of this format, and the records in them may not be.
bool is_upgrading(Connection& connection);
void end_upgrade(Connection& connection);

}  // namespace starflow::sqlite
