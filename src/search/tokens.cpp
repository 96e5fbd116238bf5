#include "search/tokens.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>

#include "model/hash.hpp"
#include "model/text.hpp"

namespace starflow::search {
namespace {

// Among the terms.
constexpr char kApart = 4;
// At the start of a token. A plain term starts with none of these.
constexpr char kBackwards = 1;
constexpr char kInField = 2;
constexpr char kBackwardsInField = 3;
constexpr char kField = 4;
constexpr char kFieldEnd = 0x1F;
// A longer term keeps its start, and a hash for the rest.
constexpr std::size_t kLongestTerm = 200;

void make_token(std::string& token, std::string_view field, std::string_view term, bool backwards,
                bool whole) {
  token.clear();
  if (!field.empty())
    token.append(1, backwards ? kBackwardsInField : kInField).append(field).append(1, kFieldEnd);
  if (field.empty() && backwards) token += kBackwards;
  const std::size_t kept = std::min(term.size(), kLongestTerm);
  backwards ? token.append(term.rbegin(), term.rbegin() + static_cast<std::ptrdiff_t>(kept))
            : token.append(term, 0, kept);
  if (whole && kept < term.size()) token.append(1, kFieldEnd).append(hash_parts({term}, 16));
}

using TakeToken = int (*)(void* context, int flags, const char* token, int size, int start, int end);

// With a `sought` token it passes over the terms that cannot give it.
int tokenize_terms(void* context, std::string_view terms, TakeToken take, std::string_view sought = {}) {
  int result = SQLITE_OK;
  std::string token;
  const auto give = [&](int flags) {
    if (result == SQLITE_OK)
      result = take(context, flags, token.data(), static_cast<int>(token.size()), 0, 0);
  };
  std::string_view field;
  auto reach = Terms::Reach::anywhere;
  while (!terms.empty() && result == SQLITE_OK) {
    std::string_view term = take_until(terms, ' ');
    if (term.empty()) continue;
    if (term.front() > 0 && term.front() < kApart) {
      reach = static_cast<Terms::Reach>(term.front());
      if (term.size() > 1) field = term.substr(1);
      token.assign(1, kField).append(field);
      give(0);
      continue;
    }
    const bool is_apart = term.front() == kApart;
    term.remove_prefix(is_apart ? 1 : 0);
    if (!sought.empty() && term.size() <= kLongestTerm && !sought.ends_with(term)) continue;
    make_token(token, field, term, false, true);
    give(is_apart ? FTS5_TOKEN_COLOCATED : 0);
    if (reach == Terms::Reach::exactly) continue;
    make_token(token, field, term, true, false);
    give(FTS5_TOKEN_COLOCATED);
    if (reach == Terms::Reach::in_field) continue;
    for (const bool backwards : {false, true}) {
      make_token(token, {}, term, backwards, !backwards);
      give(FTS5_TOKEN_COLOCATED);
    }
  }
  return result;
}

int tokenize(Fts5Tokenizer* /*self*/, void* context, int purpose, const char* text, int size,
             TakeToken take) noexcept {
  try {
    const std::string_view given(text, static_cast<std::size_t>(size));
    if ((purpose & FTS5_TOKENIZE_QUERY) == 0) return tokenize_terms(context, given, take);
    const std::string token = boost::algorithm::unhex(std::string(given));
    return take(context, 0, token.data(), static_cast<int>(token.size()), 0, 0);
  } catch (const std::exception&) {
    return SQLITE_NOMEM;
  }
}

}  // namespace

void add_tokenizer(sqlite::Connection& connection) {
  fts5_api* api = nullptr;
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection.handle(), "SELECT fts5(?)", -1, &statement, nullptr) == SQLITE_OK) {
    sqlite3_bind_pointer(statement, 1, static_cast<void*>(&api), "fts5_api_ptr", nullptr);
    sqlite3_step(statement);
  }
  sqlite3_finalize(statement);
  fts5_tokenizer tokenizer{[](void* shared, const char** /*arguments*/, int /*count*/, Fts5Tokenizer** made) {
                             *made = static_cast<Fts5Tokenizer*>(shared);
                             return SQLITE_OK;
                           },
                           [](Fts5Tokenizer* /*self*/) {}, tokenize};
  if (api == nullptr || api->xCreateTokenizer(api, "starflow", api, &tokenizer, nullptr) != SQLITE_OK) {
    throw sqlite::Failure(std::string("SQLite: FTS5 cannot be used: ") + sqlite3_errmsg(connection.handle()),
                          sqlite3_errcode(connection.handle()));
  }
}

void Terms::begin(std::string_view field, Reach reach) {
  const bool is_same = field == field_;
  field_ = field;
  reach_ = reach;
  // A value whose field finds no room still ends the one before.
  const bool has_room = has_room_for({});
  text_.append(1, static_cast<char>(reach)).append(is_same || !has_room ? "" : field).append(1, ' ');
  if (!has_room) field_.clear();
}

bool Terms::has_room_for(std::string_view term) {
  constexpr std::size_t kShortText = 32'768;
  if (field_.empty()) return false;
  if (text_.size() < kShortText) return true;
  const std::size_t hash = std::hash<std::string_view>()(term) * 31 + std::hash<std::string>()(field_);
  if (distinct_.size() < kMostTerms) distinct_.insert(hash);
  is_cut_ = is_cut_ || !distinct_.contains(hash);
  return distinct_.contains(hash);
}

void Terms::add_apart(std::string_view term) {
  if (!term.empty() && has_room_for(term)) text_.append(1, kApart).append(term).append(1, ' ');
}

void Terms::add_word(std::string_view word) {
  has_room_for(word) ? void(text_.append(word).append(1, ' ')) : begin(std::string(field_), reach_);
}

bool has_token(std::string_view terms, std::string_view token) {
  const auto compare = [](void* wanted, int /*flags*/, const char* made, int size, int /*start*/,
                          int /*end*/) {
    return *static_cast<std::string_view*>(wanted) == std::string_view(made, static_cast<std::size_t>(size))
               ? SQLITE_DONE
               : SQLITE_OK;
  };
  return tokenize_terms(&token, terms, compare, token) == SQLITE_DONE;
}

std::string token_for(std::string_view field, std::string_view term) {
  std::string token;
  return make_token(token, field, term, false, true), token;
}

std::string token_start(std::string_view field, std::string_view part) {
  std::string token;
  return make_token(token, field, part, false, false), token;
}

std::string token_end(std::string_view field, std::string_view part) {
  std::string token;
  return make_token(token, field, part, true, false), token;
}

std::string token_of_field(std::string_view field) { return std::string(1, kField).append(field); }

std::string quoted_token(std::string_view token) {
  return '"' + boost::algorithm::hex(std::string(token)) + '"';
}

}  // namespace starflow::search
