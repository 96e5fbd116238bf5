#pragma once

#include <string_view>

namespace starflow::http {

/// One of the web console's files. Empty if there is no such file, or the build left the console out.
/// web/embed.cmake writes the definition.
std::string_view console_file(std::string_view name);

}  // namespace starflow::http
