#include "model/word_search.hpp"

#include <algorithm>

#include "model/bare_names.hpp"
#include "model/host_name.hpp"
#include "model/links.hpp"
#include "model/text.hpp"
#include "model/utf8.hpp"

namespace starflow {
namespace {

// Each try at a word looks only so far, which keeps the search linear.
constexpr std::size_t kLongestName = 1024;
constexpr std::size_t kLongestUser = 128;
constexpr std::size_t kLongestAddress = 45;
constexpr std::size_t kLongestBareLink = 2048;

// What a word holds.
enum WordTrait : unsigned { kInWord = 1, kHasDot = 2, kHasDigit = 4, kHasWide = 8, kIsOfNote = 16 };

constexpr auto kTraitsOfByte = [] {
  std::array<unsigned char, 256> traits{};
  for (unsigned byte = 'a'; byte <= 'z'; ++byte) traits.at(byte) = traits.at(byte - 'a' + 'A') = kInWord;
  for (unsigned byte = '0'; byte <= '9'; ++byte) traits.at(byte) = kInWord | kHasDigit | kIsOfNote;
  traits['-'] = traits['_'] = kInWord;
  traits['.'] = kInWord | kHasDot | kIsOfNote;
  traits[':'] = traits['='] = traits['@'] = traits['+'] = traits['\''] = traits['%'] = kIsOfNote;
  for (unsigned byte = 0x80; byte <= 0xFF; ++byte) traits.at(byte) = kIsOfNote;
  return traits;
}();

bool is_wide_dot(char32_t code) { return code == 0x3002 || code == 0xFF0E || code == 0xFF61; }
bool is_dash(char32_t code) { return code >= 0x2010 && code <= 0x2013; }

// The letters of the scripts that put spaces between words. In the others, prose runs straight into a name.
bool is_spaced_letter(char32_t code) {
  return (code >= 0xC0 && code < 0x589 && code != 0xD7 && code != 0xF7) || (code >= 0x5D0 && code <= 0x5F2) ||
         (code >= 0x620 && code <= 0x669) || (code >= 0x66E && code <= 0x6D3) ||
         (code >= 0x900 && code < 0xE00 && code != 0x964) || (code >= 0x10A0 && code < 0x1100) ||
         (code >= 0x1D00 && code < 0x2000) || code == 0xFFFD;
}

class WordSearch {
 public:
  WordSearch(const PlainProse& prose, std::size_t to, const TakeWord& take)
      : prose_(prose), text_(std::string_view(prose.text).substr(0, to)), take_(take) {}

  void run(std::size_t at) {
    while ((at = next_word_of_note(at)) < text_.size()) {
      // The end of an escape in a URL's query, such as "%2F".
      if (at > 0 && text_[at - 1] == '%' && is_among(text_[at], "0234") && is_hex(byte_at(at + 1)) &&
          !is_alnum(static_cast<char>(std::stoi(std::string(text_.substr(at, 2)), nullptr, 16))))
        at += 2;
      const auto [end, traits] = word_at(at);
      const std::size_t read = read_word(at, end, traits);
      at = read > at ? read : at + first_character(text_.substr(at)).size();
    }
  }

 private:
  struct Word {
    std::size_t end = 0;
    unsigned traits = 0;
  };

  char byte_at(std::size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  std::string_view between(std::size_t start, std::size_t end) const {
    return text_.substr(start, end - start);
  }
  std::size_t offset_of(std::string_view part) const {
    return static_cast<std::size_t>(part.data() - text_.data());
  }

  std::size_t end_of_run(std::size_t start, std::string_view bytes, std::size_t most) const {
    const std::string_view ahead = text_.substr(std::min(start, text_.size()), most);
    return start + static_cast<std::size_t>(
                       std::ranges::find_if_not(ahead, [bytes](char byte) { return is_among(byte, bytes); }) -
                       ahead.begin());
  }

  // Most words are short and all letters, and this passes them with no branch for each.
  std::size_t next_word_of_note(std::size_t from) const {
    constexpr std::size_t kShortestHash = 32;
    std::size_t start = from;
    for (std::size_t at = from; at < text_.size(); ++at) {
      const unsigned traits = kTraitsOfByte.at(static_cast<unsigned char>(text_[at]));
      if ((traits & kIsOfNote) != 0 || at + 1 - start >= kShortestHash) {
        const bool ends_sentence = text_[at] == '.' && is_among(byte_at(at + 1), " \r\n");
        const bool is_possessive = text_[at] == '\'' && byte_at(at + 2) == ' ';
        if (!ends_sentence && !is_possessive) return start;
      }
      start = (traits & kInWord) != 0 ? start : at + 1;
    }
    return text_.size();
  }

  Word word_at(std::size_t at, std::size_t most = SIZE_MAX) const {
    const std::size_t limit = at + std::min(most, text_.size() - at);
    for (unsigned traits = 0;;) {
      for (unsigned more = 0;
           at < limit && ((more = kTraitsOfByte.at(static_cast<unsigned char>(text_[at]))) & kInWord) != 0;
           ++at)
        traits |= more;
      if (at >= limit || !is_wide(text_[at])) return {at, traits};
      const std::string_view character = first_character(text_.substr(at));
      const char32_t code = code_of(character);
      const char next = byte_at(at + character.size());
      // Elsewhere an ideographic full stop ends a sentence.
      const bool is_dot = is_wide_dot(code) && traits != 0 && is_alnum(text_[at - 1]) &&
                          (is_lower(next) || is_digit(next)) &&
                          ((traits & kHasWide) != 0 || (traits & kHasDot) == 0);
      if (!is_dot && !is_spaced_letter(code) && !is_invisible(code)) return {at, traits};
      traits |= kInWord | kHasWide | (is_dot ? kHasDot : 0U);
      at += character.size();
    }
  }

  // With any unknown letter as a known one, so that its shape can be judged.
  static std::string spelled(std::string_view written) {
    if (std::ranges::none_of(written, is_wide)) return std::string(written);
    std::string plain;
    for (; !written.empty(); written.remove_prefix(first_character(written).size())) {
      const std::string_view character = first_character(written);
      const char32_t code = code_of(character);
      if (!is_invisible(code))
        plain += is_wide_dot(code) ? "." : character == kUnknownLetter ? "x" : character;
    }
    return plain;
  }

  // These return how far they have read, or 0 if there is nothing of their kind.

  std::size_t read_word(std::size_t start, std::size_t end, unsigned traits) {
    if (const auto read = byte_at(end) == ':' ? read_ipv6(start, end) : 0) return read;
    if (const auto read = end > start && is_among(byte_at(end), "@+'%=") ? read_email(start) : 0) return read;
    if (const auto read = end - start == 3 && is_wide(byte_at(end)) ? read_cve(start) : 0) return read;
    std::size_t read = start;
    // An ellipsis parts words.
    for (std::string_view rest = between(start, end); !rest.empty();
         rest = between(std::min(read, end), end)) {
      const std::string_view part = rest.substr(0, rest.find(".."));
      read = std::max(read_part(part, traits), std::min(offset_of(part) + part.size() + 2, end));
    }
    return read;
  }

  std::size_t read_part(std::string_view part, unsigned traits) {
    part = trimmed(part, part.ends_with('_') || part.ends_with("_.") ? "._-" : ".-");
    if (const auto read = (traits & kHasDot) != 0 ? read_domain(part) : 0) return read;
    std::size_t read = offset_of(part);
    const std::size_t end = read + part.size();
    while (read < end && ((traits & kHasDigit) != 0 || part.size() >= 32)) {
      const std::size_t piece_end = read + first_among(between(read, end), "._-");
      read = std::max(read_piece(read, piece_end), piece_end + 1);
    }
    return read > end + 1 ? read : 0;
  }

  std::size_t read_piece(std::size_t start, std::size_t end) {
    if (start == end || end - start > kLongestName) return 0;
    if (const auto read = is_digit(text_[start]) && end - start <= 3 ? read_ipv4(start) : 0) return read;
    if (start >= 4 && between(start - 4, start) == "CVE ") return read_cve(start - 4);
    if (end - start == 3 && is_among(text_[start], "cC")) return read_cve(start);
    if (end - start < 32 && !is_among(text_[start], "aA")) return 0;
    const std::string piece = spelled(between(start, end));
    if (auto hash = parse_hash(piece);
        hash && piece.size() != 56 && piece.size() != 96 && !std::ranges::all_of(piece, is_digit))
      return found(start, end, std::move(hash));
    // A short one is likelier the name of a product.
    if (auto asn = parse_asn(piece); asn && asn->size() > (is_upper(piece[1]) ? 4 : 5) && asn != "AS400")
      return found(start, end, Indicator{IndicatorType::network, std::move(*asn)});
    return 0;
  }

  std::size_t read_cve(std::size_t start) {
    std::size_t end = start + 3;
    for (int part = 0; part < 2 && end < text_.size(); ++part)
      end = end_of_run(end + first_character(text_.substr(end)).size(), "0123456789", 20);
    return is_alnum(byte_at(end)) ? 0 : found(start, end, parse_cve(between(start, end)));
  }

  std::size_t found(std::size_t start, std::size_t end, std::optional<Indicator> indicator) {
    if (!indicator) return 0;
    take_(start, end, std::move(indicator));
    return end;
  }

  std::size_t read_email(std::size_t start) {
    std::size_t at = word_at(start, kLongestUser).end;
    if (text_.substr(0, start).ends_with("\\\\")) return 0;
    // Elsewhere an equals sign follows the name of a field.
    const bool is_bracketed = start > 0 && text_[start - 1] == '<';
    while (is_among(byte_at(at), is_bracketed ? "+'%=" : "+'%") && at - start < kLongestUser)
      at = word_at(at + 1, kLongestUser).end;
    if (byte_at(at) != '@' || at - start >= kLongestUser) return 0;
    std::string_view user = between(start, at);
    if (const auto ellipsis = user.rfind(".."); ellipsis != std::string_view::npos)
      user.remove_prefix(ellipsis);
    std::string_view domain = between(at + 1, word_at(at + 1, kLongestName).end);
    domain = domain.substr(0, domain.find(".."));
    const bool is_emphasised = domain.ends_with('_') || domain.ends_with("_.");
    user.remove_prefix(std::min(user.find_first_not_of(is_emphasised ? "._-" : ".-"), user.size()));
    const std::size_t end = offset_of(domain) + domain.find_last_not_of("._-") + 1;
    // What stands before an @ is no domain, even if what follows is none.
    return std::max(at, found(offset_of(user), end, parse_email(spelled(between(offset_of(user), end)))));
  }

  std::size_t read_domain(std::string_view name) {
    const auto last_dot = name.rfind('.');
    if (name.size() > kLongestName || (last_dot != std::string_view::npos && is_digit(name[last_dot + 1])))
      return 0;
    // A sentence may follow with no space.
    const std::string_view stem = name.substr(0, last_dot);
    if (last_dot != std::string_view::npos && (stem.ends_with(".com") || stem.ends_with(".org")) &&
        is_upper(name[last_dot + 1]) && is_lower(name.back()))
      return read_domain(stem);
    // As in "example.org-based".
    if (last_dot != std::string_view::npos && !name.substr(last_dot + 1).starts_with("xn--"))
      name = name.substr(0, name.find('-', last_dot));
    const std::string plain = spelled(name);
    // No suffix has one letter.
    if (const auto dot = plain.rfind('.'); dot == std::string::npos || dot + 2 >= plain.size()) return 0;
    const std::size_t start = offset_of(name);
    const std::size_t end = start + name.size();
    if (!reads_as_domain({text_.substr(0, start), plain, text_.substr(end), prose_.was_defanged(start, end)}))
      return 0;
    auto parsed = parse_host_and_port(plain, Ipv4Forms::kDottedDecimal);
    if (!parsed || parsed->host.is_address || !has_known_suffix(parsed->host.name)) return 0;
    if (const auto read = read_bare_link(start, end)) return read;
    return found(start, end, Indicator::of(std::move(parsed->host)));
  }

  // Who defangs a host and gives a path means a link.
  std::size_t read_bare_link(std::size_t start, std::size_t host_end) {
    const std::size_t path = byte_at(host_end) == ':' ? end_of_run(host_end + 1, "0123456789", 5) : host_end;
    if (byte_at(path) != '/' || start < no_bare_link_before_ || !prose_.was_defanged(start, host_end) ||
        text_.substr(0, start).ends_with("//"))
      return 0;
    // Two defanged hosts with a slash between them are a pair.
    const std::size_t next_end = word_at(path + 1, kLongestName).end;
    if (prose_.was_defanged(path, next_end) && parse_indicator(between(path + 1, next_end))) return 0;
    constexpr std::string_view kScheme = "http://";
    const std::string_view ahead = text_.substr(start, kLongestBareLink);
    const std::string whole =
        std::string(kScheme).append(ahead.substr(0, first_among(ahead, " \t\r\n,;|\"<>")));
    no_bare_link_before_ = start + whole.size() - kScheme.size();
    const auto links = find_links(whole);
    const std::size_t end =
        links.empty() || links[0].data() != whole.data() ? 0 : start + links[0].size() - kScheme.size();
    return end <= path + 1 ? 0 : found(start, end, parse_link(links[0]));
  }

  // The end of four numbers with dots between them, or 0.
  std::size_t end_of_ipv4(std::size_t start) const {
    std::size_t at = start;
    for (int part = 0; part < 4; ++part) {
      if (part > 0 && byte_at(at++) != '.') return 0;
      const std::size_t end = end_of_run(at, "0123456789", 3);
      if (std::exchange(at, end) == end) return 0;
    }
    return ends_number(at) || has_dotted_port(start, at) ? at : 0;
  }

  // As tcpdump writes "192.0.2.7.51234 > 198.51.100.9.443".
  bool has_dotted_port(std::size_t start, std::size_t end) const {
    return byte_at(end) == '.' && (text_.substr(0, start).ends_with(" > ") ||
                                   text_.substr(end_of_run(end + 1, "0123456789", 5)).starts_with(" > "));
  }

  bool ends_number(std::size_t at) const {
    return !is_alnum(byte_at(at)) && !(byte_at(at) == '.' && is_digit(byte_at(at + 1)));
  }

  bool is_a_version(std::size_t start, std::size_t end) const {
    const std::string_view before = text_.substr(0, start).substr(start - std::min<std::size_t>(start, 24));
    const std::string_view words = before.substr(0, before.find_last_not_of(" :=\"'/") + 1);
    const std::string_view word = words.substr(static_cast<std::size_t>(
        std::find_if_not(words.rbegin(), words.rend(), is_alnum).base() - words.begin()));
    // As in "Chrome/120.0.0.0".
    const std::string lower = ascii_lower(word);
    if (before.ends_with('/') && !before.ends_with("//") && !word.empty() && is_upper(word.front()))
      return between(start, end).ends_with(".0") ||
             !is_word_in(lower, " dmz dst inside ip local outside remote src tcp udp ");
    return lower.ends_with("version") || is_word_in(lower, " build chapter kernel rv section ver ");
  }

  std::size_t read_ipv4(std::size_t start) {
    const std::size_t end = end_of_ipv4(start);
    if (end == 0 || (start > 1 && text_[start - 1] == '.' && is_digit(text_[start - 2]))) return 0;
    const auto address = AddressRange::parse(between(start, end));
    const bool is_padded = !address && end - start == 15 &&
                           between(start, end).find(".0") != std::string_view::npos && text_[start] <= '2';
    if (is_padded) return take_(start, end, std::nullopt), end;
    if (!address || (!prose_.was_defanged(start, end) && is_a_version(start, end))) return 0;
    if (const auto read = read_range(start, end)) return read;
    if (const auto read = read_bare_link(start, end)) return read;
    return found(start, end, Indicator::of(*address));
  }

  std::size_t read_ipv6(std::size_t start, std::size_t word_end) {
    constexpr std::string_view kBytes = "0123456789abcdefABCDEF:.";
    if (start < no_ipv6_before_ || word_end - start > 4 || (start == word_end && byte_at(start + 1) != ':'))
      return 0;
    const std::size_t run_end = no_ipv6_before_ = end_of_run(start, kBytes, SIZE_MAX);
    std::string_view written = between(start, run_end);
    written = written.substr(0, written.find_last_not_of('.') + 1);
    if (written.ends_with(':') && !written.ends_with("::")) written.remove_suffix(1);
    const std::size_t end = start + written.size();
    // Not "a::b" in code, nor a fingerprint of eight bytes.
    const bool is_other = written.size() > kLongestAddress || is_alnum(byte_at(end)) ||
                          std::ranges::none_of(written, is_digit) ||
                          (start > 0 && is_alnum(text_[start - 1])) ||
                          (written.size() == 23 && std::ranges::count(written, ':') == 7 &&
                           written[2] == ':' && written[20] == ':');
    auto host = is_other ? std::nullopt : parse_ipv6(written);
    if (!host) return 0;
    if (const auto read = read_range(start, end)) return read;
    return found(start, end, Indicator::of(std::move(*host)));
  }

  // An address is written from `start` to `address_end`.
  std::size_t read_range(std::size_t start, std::size_t address_end) {
    const bool is_spaced = byte_at(address_end) == ' ';
    const std::size_t mark = address_end + (is_spaced ? 1 : 0);
    const std::string_view character = first_character(text_.substr(mark));
    const bool is_block = character == "/" && !is_spaced;
    if (!is_block && character != "-" && !is_dash(code_of(character))) return 0;
    const std::size_t second =
        mark + character.size() + (is_spaced && byte_at(mark + character.size()) == ' ' ? 1 : 0);
    const bool is_ipv6 = between(start, address_end).find(':') != std::string_view::npos;
    std::string_view other =
        between(second, end_of_run(second, is_ipv6 && !is_block ? "0123456789abcdefABCDEF:" : "0123456789.",
                                   kLongestAddress));
    other = other.substr(0, other.find_last_not_of('.') + 1);
    const std::size_t end = second + other.size();
    if (is_alnum(byte_at(end)) || (is_among(byte_at(end), "./") && is_alnum(byte_at(end + 1)))) return 0;
    // With spaces it may be only two items of a list, unless they are near each other.
    const std::string_view first = between(start, address_end);
    if (is_spaced &&
        !other.starts_with(first.substr(0, first.find_first_of(".:", first.find_first_of(".:") + 1) + 1)))
      return 0;
    const auto range = AddressRange::parse(std::string(first).append(is_block ? "/" : "-").append(other));
    // Firewalls write an address and its port as "inside:192.0.2.7/22".
    const bool is_port = range && is_block && start > 1 && text_[start - 1] == ':' &&
                         is_alnum(text_[start - 2]) && range->first_text() != first;
    return range && !is_port ? found(start, end, Indicator::of(*range)) : 0;
  }

  const PlainProse& prose_;
  std::string_view text_;
  const TakeWord& take_;
  // So that no stretch is tried twice.
  std::size_t no_ipv6_before_ = 0;
  std::size_t no_bare_link_before_ = 0;
};

}  // namespace

void search_words(const PlainProse& prose, std::size_t from, std::size_t to, const TakeWord& take) {
  WordSearch(prose, to, take).run(from);
}

}  // namespace starflow
