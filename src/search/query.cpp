#include "search/query.hpp"

#include <fmt/core.h>

#include "model/indicator.hpp"
#include "model/text.hpp"
#include "model/utf8.hpp"
#include "search/entry.hpp"

namespace starflow::search {
namespace {

constexpr std::size_t kLongestQuery = 100'000;
constexpr std::size_t kMostQueryValues = 1000;
constexpr std::size_t kDeepestQuery = 32;
constexpr std::string_view kSpaces = " \t\r\n";

using Kind = Clause::Kind;

class QueryParser {
 public:
  QueryParser(std::string_view query, Dialect dialect) : query_(query), dialect_(dialect) {}

  Clause parse() {
    if (!is_utf8(query_)) fail(first_invalid(query_), "it is not UTF-8");
    if (query_.size() > kLongestQuery)
      fail(kLongestQuery, fmt::format("it is longer than {} bytes", kLongestQuery));
    Clause clause = alternatives({});
    if (!at_end()) fail(at_, "this ) closes no bracket");
    return clause;
  }

 private:
  [[noreturn]] void fail(std::size_t offset, std::string_view cause) const {
    throw BadQuery(query_, offset, cause);
  }

  std::string_view rest() const { return query_.substr(at_); }

  bool at_end() {
    // A pasted query may have no-break spaces.
    while (!rest().empty() && (is_among(rest().front(), kSpaces) || rest().starts_with("\u00A0")))
      at_ += first_character(rest()).size();
    return rest().empty();
  }

  bool take(std::string_view mark) { return rest().starts_with(mark) && (at_ += mark.size(), true); }

  bool is_next(std::string_view word) {
    return !at_end() && rest().starts_with(word) &&
           (rest().size() == word.size() || is_among(rest()[word.size()], " \t\r\n()\""));
  }

  bool take_word(std::string_view word) { return is_next(word) && take(word); }

  Clause alternatives(const std::string& field) {
    std::vector<Clause> parts;
    do {
      parts.push_back(conditions(field));
    } while (take_word("OR") || take_word("||"));
    return Clause::joined(Kind::any_of, std::move(parts));
  }

  Clause conditions(const std::string& field) {
    std::vector<Clause> parts;
    do {
      parts.push_back(condition(field));
      // As in a pasted "Invoice - March".
      while (!at_end() && !is_next("&&") && !is_next("||") && !word_ahead().empty() &&
             consists_of(word_ahead(), "-+&|!,;./=#"))
        at_ += word_ahead().size();
    } while (take_word("AND") || take_word("&&") ||
             !(at_end() || rest().starts_with(')') || is_next("OR") || is_next("||")));
    return Clause::joined(Kind::all_of, std::move(parts));
  }

  Clause condition(const std::string& field) {
    if (at_end() || rest().starts_with(')')) fail(at_, "something to look for is missing here");
    for (const std::string_view word : {"AND", "OR", "&&", "||"}) {
      if (is_next(word)) fail(at_, fmt::format("{} needs something to look for before it", word));
    }
    if (++depth_ > kDeepestQuery) fail(at_, fmt::format("it is nested more than {} deep", kDeepestQuery));
    // "-5" is a number.
    const bool has_sign = rest().size() > 1 && !is_among(rest()[1], kSpaces) && !number_in(word_ahead());
    Clause clause;
    if (take_word("NOT") || (has_sign && (take("-") || take("!")))) {
      clause = {.kind = Kind::negation, .parts = {condition(field)}};
    } else {
      if (has_sign) take("+");
      clause = with_field(field);
    }
    --depth_;
    return clause;
  }

  // Up to a space, or a bracket that it did not open: "example(.)org" is one.
  std::string_view word_ahead() const {
    std::size_t open = 0;
    std::size_t size = 0;
    for (const std::string_view text = rest(); size < text.size() && !is_among(text[size], kSpaces); ++size) {
      if (text.substr(size).starts_with("\u00A0") || (text[size] == ')' && open-- == 0)) break;
      if (text[size] == '(') ++open;
      if (text[size] == '\\' && size + 1 < text.size()) ++size;
    }
    return rest().substr(0, size);
  }

  // Before anything else a backslash is just that, as in a path.
  static std::string unescaped(std::string_view text) {
    std::string plain;
    for (std::size_t i = 0; i < text.size(); ++i)
      plain += text[i] == '\\' && i + 1 < text.size() && is_among(text[i + 1], R"( +-&|!(){}[]^"~*?:\/<>)")
                   ? text[++i]
                   : text[i];
    return plain;
  }

  // Zero if the word does not start with a field's name.
  static std::size_t field_size(std::string_view word) {
    if (word.starts_with("*:")) return 1;
    std::size_t size = 0;
    while (size < word.size() &&
           (is_alnum(word[size]) || is_wide(word[size]) || is_among(word[size], "_.-@$\\")))
      size += word[size] == '\\' ? 2 : 1;
    const std::string_view after = word.substr(std::min(size, word.size()));
    const bool is_drive = size == 1 && after.starts_with(":\\");
    const bool is_field = after.starts_with(':') && !is_drive && !after.starts_with("://") &&
                          !after.starts_with("::") && !is_digit(word.front()) && !word.starts_with("“");
    return is_field ? size : 0;
  }

  std::string field_for(std::string_view written) const {
    if (written == "*") return {};
    const std::string path = unescaped(written);
    std::string name = field_name(path);
    if (ascii_lower(path).starts_with("data.") && !is_reserved(field_name(path.substr(5))))
      name = field_name(path.substr(5));
    if (name == "sources") return std::string(fields::kSource);
    return name == "name" && dialect_ == Dialect::starintel ? std::string(fields::kWholeName) : name;
  }

  Clause with_field(const std::string& outer) {
    const std::string_view word = word_ahead();
    const std::size_t size = outer.empty() ? field_size(word) : 0;
    if (size == 0) return value(outer);
    const std::size_t start = std::exchange(at_, at_ + size + 1);
    if (at_end() || rest().starts_with(')'))
      fail(at_, fmt::format("the field {} needs a value", printable(word.substr(0, size))));
    if (word.substr(0, size) == "_exists_")
      return clause_for_value(field_for(this->word().text), {.open_start = true});
    Clause named = value(field_for(word.substr(0, size)));
    // Such as "fe80:1::2", "sha256:…" or "example.org:443".
    if (at_ != start + word.size() || !parse_indicator(word)) return named;
    return Clause::joined(Kind::any_of, {std::move(named), clause_for_value({}, {std::string(word)})});
  }

  Clause value(const std::string& field) {
    const std::size_t start = at_;
    if (take("(")) {
      Clause group = alternatives(field);
      if (at_end() || !take(")")) fail(start, "this ( is never closed");
      return group;
    }
    if (++values_ > kMostQueryValues) fail(at_, fmt::format("it has more than {} values", kMostQueryValues));
    try {
      if (take("\"") || take("“")) return clause_for_value(field, phrase(start));
      if (is_among(rest().front(), "[{") && !parse_indicator(word_ahead())) return range(field);
      return is_among(rest().front(), "<>") && !field.empty() ? comparison(field)
                                                              : clause_for_value(field, word());
    } catch (const BadQuery&) {
      throw;
    } catch (const Invalid& error) {
      fail(start, error.what());
    }
  }

  void refuse_ranking(std::size_t offset) const {
    fail(offset, "~ and ^ are not supported; put the text in quotes if they are part of it");
  }

  Typed phrase(std::size_t start) {
    for (const std::size_t first = at_; !rest().empty(); ++at_) {
      const std::size_t end = at_;
      if (take("\"") || take("”")) {
        if (!rest().empty() && is_among(rest().front(), "~^")) refuse_ranking(at_);
        return {unescaped(query_.substr(first, end - first))};
      }
      if (rest().front() == '\\' && rest().size() > 1) ++at_;
    }
    fail(start, "this quote is never closed");
  }

  Typed word() {
    std::string_view text = word_ahead();
    const std::size_t start = std::exchange(at_, at_ + text.size());
    Typed typed{.open_start = text.starts_with('*'),
                .open_end = text.ends_with('*') && !text.ends_with("\\*")};
    const std::size_t skipped = std::min(text.find_first_not_of('*'), text.size());
    text.remove_prefix(skipped);
    if (typed.open_end) text = trimmed(text, "*");
    typed.text = unescaped(text);
    const auto indicator = parse_indicator(typed.text);
    for (std::size_t i = 0; i < text.size() && !(indicator && indicator->type == IndicatorType::url);
         i += text[i] == '\\' ? 2 : 1) {
      if (text[i] == '*') fail(start + skipped + i, "a * can stand only at the start or the end of a word");
      if (is_among(text[i], "~^") && consists_of(text.substr(i + 1), "0123456789."))
        refuse_ranking(start + skipped + i);
      if (text[i] == '?' && i + 1 < text.size() &&
          std::ranges::all_of(text, [](char byte) { return is_alnum(byte) || byte == '?'; }) &&
          is_alnum(text.back()))
        fail(start + skipped + i, "? is no wildcard here; use * at the start or the end of a word");
      if (text[i] == '"') fail(start + skipped + i, "a quote needs a space before it");
      if (text[i] == '(' && text.find(')', i) == std::string_view::npos)
        fail(start + skipped + i, "a ( needs a space before it");
    }
    return typed;
  }

  // Empty for *.
  std::string range_end(std::string_view closers) {
    const std::size_t start = (at_end(), at_);
    if (take("\"")) return phrase(start).text;
    const std::string_view word = word_ahead();
    const std::string_view text = parse_indicator(word) ? word : word.substr(0, word.find_last_of(closers));
    if (text.empty() || text == "TO") fail(at_, "a number, a date or an address is missing here");
    at_ += text.size();
    return text == "*" ? "" : unescaped(text);
  }

  Clause comparison(const std::string& field) {
    const bool is_above = query_[at_++] == '>';
    const bool inclusive = take("=");
    const std::string end = range_end({});
    return clause_for_range(field, is_above ? end : "", inclusive, is_above ? "" : end, inclusive);
  }

  Clause range(const std::string& field) {
    const std::size_t start = at_;
    const bool with_low = query_[at_++] == '[';
    const std::string low = range_end({});
    if (!take_word("TO") && !take_word("to")) fail(at_, "a range needs TO here, as in port:[1 TO 1024]");
    const std::string high = range_end("]}");
    if (at_end() || !is_among(rest().front(), "]}")) fail(start, "this range is never closed");
    return clause_for_range(field, low, with_low, high, query_[at_++] == ']');
  }

  std::string_view query_;
  Dialect dialect_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
  std::size_t values_ = 0;
};

std::string place_in(std::string_view query, std::size_t offset) {
  const std::string at = fmt::format("character {}", character_count(as_utf8(query.substr(0, offset))) + 1);
  return offset >= query.size() ? "its end, " + at
                                : fmt::format("{}, \"{}\"", at, printable(query.substr(offset), 20));
}

}  // namespace

BadQuery::BadQuery(std::string_view query, std::size_t offset, std::string_view cause)
    : Invalid(fmt::format("the query is wrong at {}: {}", place_in(query, offset), cause)) {
  constexpr std::size_t kShownBefore = 60;
  const std::size_t first = offset - std::min(offset, kShownBefore);
  const std::string before = printable(query.substr(first, offset - first), 4 * kShownBefore);
  pointer = fmt::format("{}{}\n{}^", before, printable(query.substr(offset), 40),
                        std::string(character_count(before), ' '));
}

Clause parse_query(std::string_view query, Dialect dialect) {
  // One value may have spaces, as in "example [.] org". But "meet at example.org" is more likely three words.
  const bool may_be_one = query.size() < 500 && query.find(' ') != std::string_view::npos &&
                          query.find_first_of("\":") == std::string_view::npos;
  const auto value = may_be_one ? parse_indicator(query) : std::nullopt;
  if (!value) return QueryParser(query, dialect).parse();
  Clause as_one = clause_for_value({}, {value->key});
  try {
    return Clause::joined(Kind::any_of, {as_one, QueryParser(query, dialect).parse()});
  } catch (const BadQuery&) {
    return as_one;
  }
}

}  // namespace starflow::search
