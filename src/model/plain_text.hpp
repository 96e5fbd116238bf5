// Undoing what terminals, markup and defanging do to text. Each function takes linear time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace starflow {

/// Stands for a letter in an encoding other than UTF-8.
inline constexpr std::string_view kUnknownLetter = "\uFFFD";

/// Such as a zero-width space, a soft hyphen or a mark of direction.
bool is_invisible(char32_t code);
std::string without_invisibles(std::string_view text);
/// Also without no-break and other wide spaces.
std::string_view without_outer_spaces(std::string_view text);
/// Without escape sequences, such as those for colours.
std::string without_terminal_codes(std::string_view text);

/// With defanging marks, such as "[.]", "(dot)", "[at]" and "\.", put back to what they stand for. `marks`
/// gets the offset of each in the result.
std::string refang(std::string_view text, std::vector<std::size_t>* marks = nullptr);

/// One value as it was typed or pasted, with all of the above undone.
std::string plain_value(std::string_view text);

/// UTF-8 prose with the same done, and HTML's and Markdown's escapes undone. Invisible characters stay, since
/// they may end a link, and so do line breaks.
struct PlainProse {
  explicit PlainProse(std::string_view bytes);
  bool was_defanged(std::size_t start, std::size_t end) const;

  std::string text;
  std::vector<std::size_t> marks;
};

}  // namespace starflow
