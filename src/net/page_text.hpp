#pragma once

#include <string>
#include <string_view>

namespace starflow {

/// From the charset that its Content-Type names, or else a tag at its start. With none that is known, it
/// stays as it is.
std::string page_as_utf8(std::string page, std::string_view content_type);

}  // namespace starflow
