#include "search/clause.hpp"

#include <fmt/core.h>

#include <limits>

#include "model/error.hpp"
#include "model/indicator.hpp"
#include "model/map_to.hpp"
#include "model/plain_text.hpp"
#include "model/text.hpp"
#include "model/time.hpp"
#include "search/entry.hpp"
#include "search/words.hpp"

namespace starflow::search {
namespace {

constexpr std::int64_t kDaySeconds = 86'400;
constexpr std::size_t kMostExactDigits = 17;

bool is_seen_field(std::string_view field) {
  return field == fields::kFirstSeen || field == fields::kLastSeen;
}

// A date alone stands for its whole day.
bool is_day(std::string_view text) { return text.size() <= 10 && parse_time(text); }

Bound bound_for(std::string_view text, bool is_upper, bool inclusive) {
  if (auto number = number_in(text)) {
    if (is_day(text) && is_upper == inclusive) std::get<std::int64_t>(number->held) += kDaySeconds - 1;
    return {std::move(*number), inclusive};
  }
  const auto address = parse_indicator(text, IndicatorType::host);
  if (const auto range = address ? AddressRange::parse(address->key) : std::nullopt)
    return {address_value(range->is_ipv6, range->first), inclusive};
  throw Invalid(fmt::format("\"{}\" is no number, address or date such as 2026-01-02", printable(text)));
}

Clause clause_for_wildcard(const std::string& field, const Typed& value) {
  const std::string part = whole_token(is_matched_whole(field) ? value.text : plain_value(value.text));
  if (part.empty())
    return field.empty() ? Clause::everything() : Clause{.text = quoted_token(token_of_field(field))};
  if (value.open_start && value.open_end) return {.kind = Clause::Kind::infix, .field = field, .text = part};
  return {.text = quoted_token(value.open_end ? token_start(field, part) : token_end(field, part)) + '*'};
}

Clause clause_for_indicator(const std::string& field, const Indicator& indicator) {
  Clause itself = Clause::term(field, whole_token(indicator.key));
  const bool has_addresses = !field.empty() && indicator.type == IndicatorType::network;
  const auto range = has_addresses ? AddressRange::parse(indicator.key) : std::nullopt;
  if (!range) return itself;
  return Clause::between(field, Bound{address_value(range->is_ipv6, range->first)},
                         Bound{address_value(range->is_ipv6, range->last)});
}

Clause clause_for_words(const std::string& field, std::string_view text) {
  const std::string plain = folded(text);
  const auto words = words_in(plain).words;
  if (words.empty()) throw Invalid(fmt::format("\"{}\" has no letter or digit to look for", printable(text)));
  if (words.size() == 1) return Clause::term(field, words.front());
  return {.text =
              join(map_to(words, [&](std::string_view word) { return quoted_token(token_for(field, word)); }),
                   "+")};
}

}  // namespace

Clause Clause::everything() { return {.text = quoted_token(token_of_field(fields::kDtype))}; }
Clause Clause::term(std::string_view field, std::string_view term) {
  const std::string token = token_for(field, term);
  return {.text = quoted_token(token), .token = token};
}

Clause Clause::between(std::string_view field, const std::optional<Bound>& low,
                       const std::optional<Bound>& high) {
  // An open end stays among the values of the other's kind.
  const Bound given = low.value_or(high.value_or(Bound()));
  const auto* address = std::get_if<std::string>(&given.value.held);
  constexpr double kLargest = std::numeric_limits<double>::max();
  const Bound least{address != nullptr ? sqlite::Value{address->substr(0, 1)} : sqlite::Value{-kLargest}};
  const Bound greatest{address != nullptr ? sqlite::Value{address->substr(0, 1) + 'Z'}
                                          : sqlite::Value{kLargest}};
  return {.kind = Kind::range,
          .field = std::string(field),
          .low = low.value_or(least),
          .high = high.value_or(greatest)};
}

Clause Clause::joined(Kind kind, std::vector<Clause> parts) {
  if (parts.empty()) return everything();
  return parts.size() == 1 ? std::move(parts.front()) : Clause{.kind = kind, .parts = std::move(parts)};
}

Clause clause_for_value(const std::string& field, const Typed& value) {
  const std::string& text = value.text;
  const bool is_wild = value.open_start || value.open_end;
  if (field == fields::kId && is_wild) throw Invalid("_id takes a whole id, with no *");
  if (field == fields::kId) return {.kind = Clause::Kind::id, .text = text};
  if (is_seen_field(field)) return clause_for_range(field, text, true, text, true);
  if (is_wild) return clause_for_wildcard(field, value);
  if (const auto dtypes = listed_words({text}); field == fields::kDtype && dtypes.size() > 1)
    return Clause::joined(Clause::Kind::any_of, map_to(dtypes, [&](const std::string& dtype) {
                            return Clause::term(field, whole_token(dtype));
                          }));
  if (is_matched_whole(field)) return Clause::term(field, whole_token(text));
  // A relation's ends are ids.
  std::vector<Clause> readings;
  if (field == "target") readings.push_back(Clause::term(field, whole_token(text)));
  if (const auto number = number_in(text)) {
    readings.push_back(Clause::term(field, whole_token(text)));
    // A long run of digits, such as a hash, is no number that can be rounded.
    if (!is_date(text) && text.size() <= kMostExactDigits)
      readings.push_back(Clause::term(field, number_term(*number)));
    if (is_date(text) && !field.empty()) readings.push_back(clause_for_range(field, text, true, text, true));
    return Clause::joined(Clause::Kind::any_of, std::move(readings));
  }
  auto indicator = parse_indicator(text);
  // As it is pasted from a list.
  if (!indicator) indicator = parse_indicator(trimmed(text, ",;"));
  if (indicator) readings.push_back(clause_for_indicator(field, *indicator));
  // "example.org/a" may be of any scheme, and "AS 64496" may be written so.
  const bool lacks_scheme = indicator && indicator->type == IndicatorType::url &&
                            plain_value(text).find("://") == std::string::npos;
  if (!indicator || lacks_scheme || text.find(' ') != std::string::npos)
    readings.push_back(clause_for_words(field, refang(text)));
  return Clause::joined(Clause::Kind::any_of, std::move(readings));
}

Clause clause_for_range(const std::string& field, std::string_view low, bool with_low, std::string_view high,
                        bool with_high) {
  if (field.empty()) throw Invalid("a range needs a field, as in port:[1 TO 1024]");
  if (is_matched_whole(field) || field == fields::kId)
    throw Invalid(field + " holds text, and takes no range");
  const auto from = low.empty() ? std::nullopt : std::optional(bound_for(low, false, with_low));
  const auto to = high.empty() ? std::nullopt : std::optional(bound_for(high, true, with_high));
  if (from && to &&
      std::holds_alternative<std::string>(from->value.held) !=
          std::holds_alternative<std::string>(to->value.held))
    throw Invalid("one end of this range is an address, and the other is not");
  return Clause::between(field, from, to);
}

}  // namespace starflow::search
