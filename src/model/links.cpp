#include "model/links.hpp"

#include <re2/re2.h>

#include "model/text.hpp"
#include "model/utf8.hpp"

namespace starflow {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// The classes of characters and the parts of a link. None that is matched inside a link can run past a
/// slash, and so past the start of the next link: that keeps the search linear.
struct LinkPatterns {
  const std::string unspaced_letter =
      R"([\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])";
  const std::string invisible = R"(\x{AD}\x{200B}-\x{200D}\x{2060}\x{FEFF})";

  const RE2 scheme{R"((?i:h[tx*_]{2}ps?|meows?|[st]?f[tx]ps?)://)"};
  const RE2 user{R"([\w\pL\pM.~%!$&*+=:@∕⁄-]*@)"};
  const RE2 ipv6{R"(\[[[:xdigit:]:.]+\])"};
  const RE2 host{R"([\pL\pM\p{Nd}\p{So}_%.。．｡)" + invisible + "-]+"};
  const RE2 port{R"(:\d+)"};
  const RE2 wide_dot{"[。．｡]"};
  const RE2 hidden{"[" + invisible + "]+"};
  const RE2 symbol{R"([^\P{So}\x{FFFD}])"};
  const RE2 unspaced{unspaced_letter};
  const RE2 letter{R"([\pL\pM\p{Nd}\x{FFFD}])"};
  const RE2 visible{R"([^\pZ\p{Cc}\p{Cf}])"};
  /// Joiners, dashes, an apostrophe and middle dots: part of a title in a path when a letter follows.
  const RE2 joiner{R"([\x{200C}\x{200D}\x{2010}-\x{2013}’·・][\pL\pM\pN])"};
  const RE2 open_underscore{R"((?:^|[^\pL\pN_])_+[^_\n]*$)"};
};

const LinkPatterns& patterns() {
  static const LinkPatterns compiled;
  return compiled;
}

/// The size of the match that the text starts with, or 0.
std::size_t leading(const RE2& pattern, std::string_view text) {
  re2::StringPiece match;
  return pattern.Match(text, 0, text.size(), RE2::ANCHOR_START, &match, 1) ? match.size() : 0;
}

/// How much of a run of letters and dots is a host, and not the sentence that goes on with no space. An
/// ideographic full stop, a symbol, a zero-width space or a change of script ends it once it looks whole.
std::size_t host_size(std::string_view run) {
  run = run.substr(0, run.find(".."));
  const auto last_dot = run.find_last_of('.', run.find_last_not_of('.'));
  bool dotted = false;
  for (std::size_t at = 0; at < run.size(); at += first_character(run.substr(at)).size()) {
    const auto rest = run.substr(at);
    dotted = dotted || rest.front() == '.';
    if (!is_wide(rest.front())) continue;
    const bool in_last_label = last_dot == kNowhere || last_dot < at;
    if (in_last_label && leading(patterns().symbol, rest) > 0) return at;
    if (const auto dot = leading(patterns().wide_dot, rest)) {
      const bool ascii_follows = dot < rest.size() && is_alnum(rest[dot]);
      if (dotted && (last_dot < at || !ascii_follows)) return at;
      dotted = true;
    } else if (dotted && in_last_label && !is_wide(run[at - 1])) {
      const auto hidden = leading(patterns().hidden, rest);
      const bool word_follows =
          (hidden > 0 && hidden < rest.size()) || leading(patterns().unspaced, rest) > 0;
      if (is_alnum(run[at - 1]) ? word_follows : hidden == rest.size()) return at;
    }
  }
  return run.size();
}

/// The size of the user, host and port that the text starts with.
std::size_t authority_size(std::string_view text) {
  std::size_t size = leading(patterns().user, text);
  const auto rest = text.substr(size);
  const auto ipv6 = leading(patterns().ipv6, rest);
  const auto host = ipv6 > 0 ? ipv6 : host_size(rest.substr(0, leading(patterns().host, rest)));
  if (host == 0) return 0;
  size += host;
  return size + leading(patterns().port, text.substr(size));
}

/// The character that markup will end the link with, or 0 in plain prose, where its end has to be judged.
char closer_after(std::string_view before) {
  if (before.ends_with("=\"") || before.ends_with("='")) return before.back();
  if (before.ends_with("](")) return ')';
  return before.ends_with('<') ? '>' : '\0';
}

class LinkScanner {
 public:
  explicit LinkScanner(std::string_view text) : text_(text) { find_next_scheme(); }

  std::vector<std::string_view> links() {
    std::vector<std::string_view> found;
    while (next_start_ < text_.size()) {
      if (const auto link = take_link(); !link.empty()) found.emplace_back(link);
    }
    return found;
  }

 private:
  void find_next_scheme() {
    re2::StringPiece match;
    bool found = false;
    // The search for "://" is ten times as fast as the pattern's.
    for (auto mark = text_.find("://", next_host_); !found && mark != kNowhere;
         mark = found ? mark : text_.find("://", mark + 1)) {
      constexpr std::size_t kLongestScheme = 5;
      const std::size_t from = mark - std::min(mark - next_host_, kLongestScheme);
      found = patterns().scheme.Match(text_, from, mark + 3, RE2::UNANCHORED, &match, 1);
    }
    next_start_ = found ? static_cast<std::size_t>(match.data() - text_.data()) : text_.size();
    next_host_ = next_start_ + match.size();
  }

  std::string_view take_link() {
    const auto start = next_start_;
    before_ = text_.substr(at_, start - at_);
    closer_ = closer_after(before_);
    at_ = next_host_;
    find_next_scheme();
    const auto authority = authority_size(text_.substr(at_, next_start_ - at_));
    if (authority == 0) return {};
    at_ += authority;
    if (at_ == text_.size() || !is_among(text_[at_], "/?#")) {
      return without_trailing(text_.substr(start, at_ - start), "._-%");
    }
    take_path();
    const auto link = text_.substr(start, at_ - start);
    const bool closed = closer_ != 0 && at_ < text_.size() &&
                        (text_[at_] == closer_ || (closer_ == '>' && text_[at_] == '|'));
    if (closed) return link;
    // Ids often end in an underscore, so it goes only where it closes emphasis.
    auto bare = without_trailing(link, before_.ends_with("++") ? ".,;:!?*~'|+" : ".,;:!?*~'|");
    // AsciiDoc's label.
    if (bare.ends_with(']') && !in_query_) bare = bare.substr(0, last_group_ - start);
    const bool emphasised = bare.ends_with('_') && RE2::PartialMatch(before_, patterns().open_underscore);
    return emphasised ? without_trailing(bare, ".,;:!?*~'|_") : bare;
  }

  static std::string_view without_trailing(std::string_view link, std::string_view marks) {
    return link.substr(0, link.find_last_not_of(marks) + 1);
  }

  /// Moves to the end of the path, query and fragment. Brackets belong to them only in pairs.
  void take_path() {
    std::string awaited;
    in_query_ = false;
    while (at_ < text_.size()) {
      if (at_ == next_start_) {
        if (!is_among(text_[at_ - 1], in_query_ ? "=/?#:+" : "=/#")) break;
        find_next_scheme();
      }
      const char byte = text_[at_];
      if (is_wide(byte) ? ends_at_wide_character() : ends_at_ascii()) break;
      if (const auto bracket = std::string_view("([{").find(byte); bracket != kNowhere) {
        if (awaited.empty()) last_group_ = at_;
        awaited += std::string_view(")]}")[bracket];
      } else if (is_among(byte, ")]}")) {
        if (!awaited.ends_with(byte)) break;
        awaited.pop_back();
      }
      in_query_ = in_query_ || byte == '?';
      at_ += first_character(text_.substr(at_)).size();
    }
    const bool closed = closer_ != 0 && text_.substr(at_).starts_with(closer_);
    if (!awaited.empty() && !closed) at_ = last_group_;
  }

  bool ends_at_ascii() const {
    const auto rest = text_.substr(at_);
    switch (rest.front()) {
      case '|':  // Slack's label, or a table's cell.
        return !in_query_ || closer_ == '>' || before_.ends_with('|');
      case '\'':
        return closer_ == '\'' || (before_.ends_with('\'') && (rest.size() == 1 || !is_alnum(rest[1])));
      case '[':  // BBCode's closing tag.
        return rest.starts_with("[/");
      case '*':
      case '~':
        return closer_ == 0 && rest.size() > 1 && rest[1] == rest[0];
      default:
        return rest.front() <= ' ' || is_among(rest.front(), "\"<>`\\\x7f");
    }
  }

  bool ends_at_wide_character() const {
    const auto rest = text_.substr(at_);
    if (leading(patterns().joiner, rest) > 0) return false;
    if (closer_ != 0) return leading(patterns().visible, rest) == 0;
    if (leading(patterns().letter, rest) == 0) return true;
    // Who writes no space before a link writes none after it.
    return is_alnum(text_[at_ - 1]) && leading(patterns().unspaced, rest) > 0 &&
           leading(patterns().unspaced, last_character(before_)) > 0;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t next_start_ = 0;
  std::size_t next_host_ = 0;
  // Of the link being read.
  std::string_view before_;
  char closer_ = 0;
  bool in_query_ = false;
  /// Where its last outer bracket opens.
  std::size_t last_group_ = 0;
};

}  // namespace

std::vector<std::string_view> find_links(std::string_view plain) { return LinkScanner(plain).links(); }

}  // namespace starflow
