#pragma once

#include <string_view>

namespace starflow::schema {

/// RFC 3339's date-time to the letter, where parse_time forgives.
bool is_date_time(std::string_view text);

}  // namespace starflow::schema
