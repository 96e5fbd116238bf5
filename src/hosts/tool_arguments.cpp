#include "hosts/tool_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

// Linux's limit, with the closing zero.
constexpr std::size_t kMostArgumentBytes = std::size_t{128} << 10U;
constexpr std::array<std::string_view, 6> kShells = {"sh", "ash", "bash", "dash", "ksh", "zsh"};

// Whether the last word is the script of "sh -c".
bool ends_in_shell_code(const std::vector<FieldTemplate>& words) {
  bool shell = false;
  bool code_due = false;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const std::string_view word = words[i].as_written();
    if (!word.starts_with('-')) {
      code_due = false;
      shell = std::ranges::count(kShells, word.substr(word.rfind('/') + 1)) != 0;
    } else if (shell && !word.starts_with("--")) {
      code_due = code_due || word.find('c') != std::string_view::npos;
      // As in "-o pipefail".
      if (word.ends_with('o')) ++i;
    }
  }
  return code_due;
}

void check_place_of_field(const std::vector<FieldTemplate>& words) {
  const FieldTemplate& word = words.back();
  const std::string shown = printable(word.as_written());
  if (words.size() == 1) throw Invalid(fmt::format("the program, \"{}\", may not hold a field", shown));
  if (word.head().starts_with('-') && word.head().find('=') == std::string::npos) {
    throw Invalid(fmt::format(
        "\"{}\" would let a value name a flag; give the value a word of its own, or put = before it", shown));
  }
  if (ends_in_shell_code(words)) {
    throw Invalid(fmt::format(
        "\"{}\" would let a value be run as shell code; pass it as a later argument, and use \"$1\"", shown));
  }
}

// Programs such as dig and curl also give a leading + or @ a meaning. But phone numbers and handles start so,
// and after "--" they pass.
void check_filled_word(const FieldTemplate& word, std::string_view filled, bool flags_ended) {
  const std::string_view marks = flags_ended ? "-" : "-+@";
  if (word.head().empty() && marks.find(filled.front()) != std::string_view::npos)
    throw Invalid(fmt::format("\"{}\" could be taken for a flag", printable(filled)));
  if (filled.find('\0') != std::string_view::npos) throw Invalid("the value holds a zero byte");
  if (filled.size() >= kMostArgumentBytes) throw Invalid("the value is too long for an argument");
}

}  // namespace

ToolArguments::ToolArguments(const std::vector<std::string>& words) {
  if (words.empty()) throw Invalid("it needs a program and its arguments");
  for (const auto& word : words) {
    if (word.find('\0') != std::string::npos) throw Invalid("it holds a zero byte");
    if (words_.emplace_back(word).has_fields()) check_place_of_field(words_);
  }
}

std::vector<std::string> ToolArguments::fill(const Context& step) const {
  std::vector<std::string> arguments;
  bool flags_ended = false;
  for (const auto& word : words_) {
    try {
      arguments.push_back(word.fill({step.document(), &step.input()}));
      if (word.has_fields()) check_filled_word(word, arguments.back(), flags_ended);
    } catch (const Invalid& error) {
      throw Failure::permanent(
          fmt::format("cannot fill the argument {}: {}", printable(word.as_written()), error.what()));
    }
    flags_ended = flags_ended || word.as_written() == "--";
  }
  return arguments;
}

}  // namespace starflow
