// One reader for each format. Each throws Invalid if the input is not of that format.
#pragma once

#include "formats/byte_window.hpp"
#include "formats/imports/findings.hpp"

namespace starflow {

void read_text(const ByteSource& source, Findings& findings);
void read_list(const ByteSource& source, Findings& findings);
/// With an empty `column`, every cell is read.
void read_csv(const ByteSource& source, std::string_view column, Findings& findings);

/// Each finding gets the `details` given, or else its line.
void read_prose(std::string_view text, const Document* details, Findings& findings,
                std::size_t first_line = 1);
void read_html(std::string_view bytes, const Document* details, Findings& findings);
void read_mail(std::string_view bytes, Findings& findings);

bool is_stix(const json::value& file);
void read_stix(const json::value& file, Findings& findings);
bool is_misp(const json::value& file);
void read_misp(const json::value& file, Findings& findings);

/// Up to `most` bytes, and fewer only at the end.
std::string read_up_to(const ByteSource& source, std::size_t most);

}  // namespace starflow
