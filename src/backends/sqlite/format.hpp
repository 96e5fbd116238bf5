// What the file holds.
#pragma once

#include <filesystem>

#include "backends/sqlite/connection.hpp"

namespace starflow::sqlite {

/// Lays out an empty file, or checks one that exists: UsageError unless it is in this format. One process at
/// a time may call it.
void ensure_format(Connection& connection, const std::filesystem::path& file);

}  // namespace starflow::sqlite
