// Where links start and end in what people write.
#pragma once

#include <string_view>
#include <vector>

namespace starflow {

/// The web and FTP links in the text of a PlainProse, in order. A link inside another is part of it. They are
/// candidates for parse_url. Takes linear time.
std::vector<std::string_view> find_links(std::string_view plain);

}  // namespace starflow
