// Where links start and end in what people write.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace starflow {

/// The web and FTP links in UTF-8 prose or markup, in order, with defanging and the markup's escapes undone.
/// A link inside another is part of it. They are candidates for parse_url. Takes linear time.
std::vector<std::string> find_links(std::string_view prose);

}  // namespace starflow
