#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/byte_window.hpp"

namespace starflow {

struct CsvRow {
  /// As a spreadsheet numbers it.
  std::size_t number = 0;
  std::vector<std::string> cells;
};

/// Gives each row that has anything in it. The separator is a comma, a semicolon, a tab or a bar, whichever
/// the first rows agree on. Throws Invalid.
void for_each_csv_row(const ByteSource& source, const std::function<void(CsvRow)>& visit);

}  // namespace starflow
