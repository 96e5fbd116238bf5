// The records of a dry run, for people: shown, and compared with those expected.
#pragma once

#include <string>
#include <vector>

#include "starflow/document.hpp"

namespace starflow::cli {

/// One or more lines, without the last line feed.
std::string describe_record(const Document& record);

/// A line for each difference. Dates do not count, nor the order of one step's outputs.
std::vector<std::string> record_differences(const std::vector<Document>& expected,
                                            const std::vector<Document>& actual);

}  // namespace starflow::cli
