// What FTS5 is given. A document's terms are stored once, and the tokenizer makes up to four tokens of each:
// with and without its field, and forwards and backwards. So `field:word`, `word*` and `*word` are each one
// lookup.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "sql/connection.hpp"

namespace starflow::search {

/// Makes the tokenizer "starflow" known.
void add_tokenizer(sqlite::Connection& connection);

inline constexpr std::size_t kMostTerms = 100'000;

/// The text that FTS5 stores for one document. No field or term may hold a space or a control character.
class Terms {
 public:
  enum class Reach : char {
    /// Also found with no field named.
    anywhere = 1,
    in_field,
    /// Nor by a leading *.
    exactly,
  };

  /// Starts a value. No phrase goes from one into the next.
  void begin(std::string_view field, Reach reach);
  /// A term that is no part of any phrase. These come before the value's words.
  void add_apart(std::string_view term);
  void add_word(std::string_view word);

  const std::string& text() const { return text_; }
  /// Whether there were more different terms than it keeps. FTS5 holds all those of a document in memory.
  bool is_cut() const { return is_cut_; }

 private:
  bool has_room_for(std::string_view term);

  std::string text_;
  std::string field_;
  Reach reach_ = Reach::anywhere;
  /// Counted only once the text is long.
  std::unordered_set<std::size_t> distinct_;
  bool is_cut_ = false;
};

/// Whether FTS5 makes of the text this token, which is from `token_for`.
bool has_token(std::string_view terms, std::string_view token);
/// The token for a term, in any field if that is empty.
std::string token_for(std::string_view field, std::string_view term);
/// What the tokens of the terms that start, or end, with `part` start with.
std::string token_start(std::string_view field, std::string_view part);
std::string token_end(std::string_view field, std::string_view part);
/// Each value of the field has it.
std::string token_of_field(std::string_view field);
/// As a MATCH expression names it.
std::string quoted_token(std::string_view token);

}  // namespace starflow::search
