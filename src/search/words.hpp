// How text is cut into what can be searched for. Documents and queries pass through the same functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace starflow::search {

/// Without case, accents and invisible characters.
std::string folded(std::string_view text);
/// Folded, as one token: with no spaces or control characters.
std::string whole_token(std::string_view text);

struct Words {
  /// Letters and digits in a row. In scripts that use no spaces, each character.
  std::vector<std::string_view> words;
  /// Several words joined by "." "-" "_" or "@", such as a file's name.
  std::vector<std::string_view> runs;
};
Words words_in(std::string_view folded_text);

}  // namespace starflow::search
