// FTS5 is given as much of a query at once as it can take, since it skips well through long lists. The parts
// that it cannot take are worked out as sets, the small ones first, and each narrows the next.
#include "search/matching.hpp"

#include <fmt/core.h>

#include <limits>

#include "model/sighting.hpp"
#include "model/text.hpp"
#include "search/entry.hpp"

namespace starflow::search {
namespace {

// With this many candidates or fewer, asking about each beats reading a long list.
constexpr std::size_t kFewMatches = 2000;
// And reading their own terms beats asking FTS5, if there is little to read and to look for.
constexpr std::size_t kFewTokens = 6;
constexpr std::size_t kFewTermBytes = std::size_t{2} << 20U;
constexpr std::size_t kAnyNumber = std::numeric_limits<std::size_t>::max();
// About as many rows as FTS5 reads in the time that it takes to start anew.
constexpr std::int64_t kRowsForOneSeek = 400;
// FTS5's parser has a short stack.
constexpr int kDeepestExpression = 12;

// Empty if FTS5 cannot take the whole of it.
std::string expression_for(const Clause& clause, int depth = 0) {
  using enum Clause::Kind;
  if (clause.kind == tokens) return clause.text;
  if (clause.parts.empty() || depth == kDeepestExpression) return {};
  std::vector<std::string> wanted;
  std::vector<std::string> unwanted;
  for (const Clause& part : clause.parts) {
    const bool is_left_out = clause.kind == all_of && part.kind == negation;
    std::string inner = expression_for(is_left_out ? part.parts.front() : part, depth + 1);
    if (inner.empty()) return {};
    (is_left_out || clause.kind == negation ? unwanted : wanted).push_back(std::move(inner));
  }
  const std::string all = wanted.empty() ? Clause::everything().text
                                         : '(' + join(wanted, clause.kind == any_of ? " OR " : " AND ") + ')';
  return unwanted.empty() ? all : fmt::format("({} NOT ({}))", all, join(unwanted, " OR "));
}

// How many single tokens it is made of. Many if it has anything else.
std::size_t tokens_in(const Clause& clause) {
  std::size_t count = clause.parts.empty() ? (clause.token.empty() ? kFewMatches : 1) : 0;
  for (const Clause& part : clause.parts) count += tokens_in(part);
  return count;
}

bool is_met_by(const Clause& clause, std::string_view terms, std::string_view sighted) {
  if (clause.parts.empty()) return has_token(terms, clause.token) || has_token(sighted, clause.token);
  const auto is_met = [&](const Clause& part) { return is_met_by(part, terms, sighted); };
  if (clause.kind == Clause::Kind::all_of) return std::ranges::all_of(clause.parts, is_met);
  return std::ranges::any_of(clause.parts, is_met) == (clause.kind == Clause::Kind::any_of);
}

// With room for all that there are.
NodeSet no_nodes(sqlite::Connection& index) {
  return NodeSet(static_cast<std::size_t>(index.integer("SELECT max(n) FROM nodes")) + 1);
}

class Matcher {
 public:
  explicit Matcher(sqlite::Connection& index) : index_(index), none_(no_nodes(index)) {}

  // Those among `within`, if that is given. Nothing if it has to read more than `most` rows.
  std::optional<NodeSet> find(const Clause& clause, const NodeSet* within, std::size_t most) {
    if (within != nullptr && within->none()) return none_;
    auto found = find_about(clause, within, most);
    if (found && within != nullptr) *found &= *within;
    return found;
  }

 private:
  std::optional<NodeSet> find_about(const Clause& clause, const NodeSet* within, std::size_t most) {
    using enum Clause::Kind;
    if (clause.kind == all_of && within == nullptr && tokens_in(clause) <= kFewTokens) {
      for (const Clause& part : clause.parts) {
        if (const auto few = part.token.empty() ? std::nullopt : find(part, nullptr, kFewMatches))
          return find(clause, &*few, most);
      }
    }
    const bool has_few = within != nullptr && within->count() <= kFewMatches;
    if (auto found = has_few && tokens_in(clause) <= kFewTokens ? check_terms(clause, *within) : std::nullopt)
      return found;
    if (const std::string expression = expression_for(clause); !expression.empty()) {
      // A prefix is gathered whole each time that it is asked for.
      const bool has_prefix = expression.find('*') != std::string::npos;
      if (has_few && !has_prefix) return seek_tokens(expression, *within);
      return read(index_.prepare("SELECT rowid FROM words WHERE words MATCH ?").with(expression), most);
    }
    if (clause.kind == range) return find_in_range(clause, has_few ? within : nullptr, most);
    if (clause.kind == id)
      return read(index_.prepare("SELECT n FROM nodes WHERE key = ? AND id = ? AND bytes > 0")
                      .with(sighting_key(clause.text), clause.text),
                  most);
    if (clause.kind == all_of) return find_all(clause, within, most);
    if (clause.kind == any_of) return find_any(clause, within, most);
    if (most != kAnyNumber) return std::nullopt;
    if (clause.kind == infix) return find_infix(clause);
    NodeSet all = within != nullptr ? *within : must_find(Clause::everything(), nullptr);
    return all - must_find(clause.parts.front(), &all);
  }

  NodeSet must_find(const Clause& clause, const NodeSet* within) {
    return find(clause, within, kAnyNumber).value_or(none_);
  }

  std::optional<NodeSet> read(sqlite::Statement& rows, std::size_t most) const {
    NodeSet found = none_;
    for (std::size_t count = 0; rows.next_row(); found.set(static_cast<std::size_t>(rows.integer(0)))) {
      if (++count > most) return std::nullopt;
    }
    return found;
  }

  std::optional<NodeSet> check_terms(const Clause& clause, const NodeSet& candidates) {
    NodeSet found = none_;
    std::size_t bytes = 0;
    auto row = index_.prepare("SELECT c0, c1 FROM words_content WHERE id = ?");
    for (auto node = candidates.find_first(); node != NodeSet::npos; node = candidates.find_next(node)) {
      if (!row.with(static_cast<std::int64_t>(node)).next_row()) continue;
      bytes += row.text(0).size();
      if (bytes > kFewTermBytes) return std::nullopt;
      found[node] = is_met_by(clause, row.text(0), row.text(1));
    }
    return found;
  }

  NodeSet seek_tokens(const std::string& expression, const NodeSet& candidates) {
    NodeSet found = none_;
    auto rows = index_.prepare("SELECT rowid FROM words WHERE words MATCH ? AND rowid >= ?");
    std::int64_t at = -kRowsForOneSeek;
    for (auto node = candidates.find_first(); node != NodeSet::npos; node = candidates.find_next(node)) {
      const auto wanted = static_cast<std::int64_t>(node);
      if (wanted - at >= kRowsForOneSeek) rows.with(expression, wanted);
      for (; at < wanted; at = rows.integer(0)) {
        if (!rows.next_row()) return found;
      }
      found[node] = at == wanted;
    }
    return found;
  }

  std::optional<NodeSet> find_in_range(const Clause& clause, const NodeSet* candidates, std::size_t most) {
    auto rows = index_.prepare(fmt::format(
        "SELECT n FROM {} AND value {} ? AND value {} ?{}",
        candidates != nullptr ? "facts WHERE field = ?" : "facts INDEXED BY facts_by_value WHERE field = ?",
        clause.low.inclusive ? ">=" : ">", clause.high.inclusive ? "<=" : "<",
        candidates != nullptr ? " AND n = ?" : ""));
    const std::int64_t field = field_number(clause.field);
    if (candidates == nullptr) return read(rows.with(field, clause.low.value, clause.high.value), most);
    NodeSet found = none_;
    for (auto node = candidates->find_first(); node != NodeSet::npos; node = candidates->find_next(node))
      found[node] =
          rows.with(field, clause.low.value, clause.high.value, static_cast<std::int64_t>(node)).next_row();
    return found;
  }

  // No order of the terms helps here, so all those of the field are read.
  NodeSet find_infix(const Clause& clause) {
    const std::string first = clause.field.empty() ? " " : token_start(clause.field, "");
    const std::string past = clause.field.empty() ? "\xFF" : first + '\xFF';
    NodeSet found = none_;
    auto terms = index_.prepare("SELECT term FROM vocabulary WHERE term >= ? AND term < ?");
    auto rows = index_.prepare("SELECT rowid FROM words WHERE words MATCH ?");
    for (terms.with(first, past); terms.next_row();) {
      const std::string_view term = terms.text(0).substr(clause.field.empty() ? 0 : first.size());
      if (term.substr(0, term.find('\x1F')).find(clause.text) == std::string_view::npos) continue;
      const std::string token = quoted_token(terms.text(0));
      for (rows.with(token); rows.next_row();) found.set(static_cast<std::size_t>(rows.integer(0)));
    }
    return found;
  }

  // The parts that FTS5 can take become one, which comes first.
  static std::vector<Clause> gathered(const Clause& clause) {
    std::vector<Clause> plain;
    std::vector<Clause> others;
    for (const Clause& part : clause.parts)
      (expression_for(part, 1).empty() ? others : plain).push_back(part);
    if (!plain.empty()) others.insert(others.begin(), Clause::joined(clause.kind, std::move(plain)));
    return others;
  }

  std::optional<NodeSet> find_all(const Clause& clause, const NodeSet* within, std::size_t most) {
    std::vector<Clause> parts = gathered(clause);
    std::optional<NodeSet> found;
    for (auto part = parts.begin(); part != parts.end(); ++part) {
      found = find(*part, within, kFewMatches);
      if (!found) continue;
      parts.erase(part);
      break;
    }
    if (!found && most != kAnyNumber) return std::nullopt;
    for (const Clause& part : parts) found = must_find(part, found ? &*found : within);
    return found;
  }

  std::optional<NodeSet> find_any(const Clause& clause, const NodeSet* within, std::size_t most) {
    NodeSet found = none_;
    for (const Clause& part : gathered(clause)) {
      const auto more = find(part, within, most);
      if (!more) return std::nullopt;
      found |= *more;
    }
    return found;
  }

  sqlite::Connection& index_;
  const NodeSet none_;
};

}  // namespace

NodeSet find_matches(sqlite::Connection& index, const Clause& clause) {
  return Matcher(index).find(clause, nullptr, kAnyNumber).value_or(NodeSet());
}

}  // namespace starflow::search
