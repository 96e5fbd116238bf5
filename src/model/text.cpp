#include "model/text.hpp"

#include "model/json.hpp"

namespace starflow {

std::string printable(std::string_view text, std::size_t max_bytes) {
  const auto byte = [](char character) { return static_cast<unsigned char>(character); };
  std::size_t kept = std::min(text.size(), max_bytes);
  while (kept > 0 && kept < text.size() && (byte(text[kept]) & 0xc0U) == 0x80U) --kept;
  std::string line = as_utf8(text.substr(0, kept));
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (byte(line[i]) < 0x20 || byte(line[i]) == 0x7f) line[i] = ' ';
    // U+0080 to U+009F are controls too.
    if (byte(line[i]) == 0xc2 && byte(line[i + 1]) < 0xa0) line[i] = line[i + 1] = ' ';
  }
  return kept < text.size() ? line + "…" : line;
}

}  // namespace starflow
