#include "model/indicator.hpp"

#include <fmt/core.h>
#include <libpsl.h>

#include <algorithm>

#include "model/envelope.hpp"
#include "model/host_name.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/plain_text.hpp"
#include "model/text.hpp"
#include "model/utf8.hpp"

namespace starflow {
namespace {

constexpr std::string_view kPrivateSuffixes =
    " alt bit corp example home i2p internal intranet invalid lan local localdomain localhost onion private "
    "test ";

std::string_view hash_algorithm(std::size_t digits) {
  constexpr std::array<std::pair<std::size_t, std::string_view>, 6> kAlgorithms = {
      {{32, "md5"}, {40, "sha1"}, {56, "sha224"}, {64, "sha256"}, {96, "sha384"}, {128, "sha512"}}};
  for (const auto& [size, name] : kAlgorithms) {
    if (size == digits) return name;
  }
  return {};
}

// As a list, a table or a mail program puts them around a value.
std::string_view without_wrapping(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kPairs = {
      {{"\"", "\""}, {"'", "'"}, {"`", "`"}, {"<", ">"}, {"“", "”"}, {"‘", "’"}}};
  for (const auto& [open, close] : kPairs) {
    if (text.size() > open.size() + close.size() && text.starts_with(open) && text.ends_with(close))
      return without_outer_spaces(text.substr(open.size(), text.size() - open.size() - close.size()));
  }
  return text;
}

std::string with_words_as_marks(std::string text) {
  for (const auto& [word, mark] :
       {std::pair<std::string_view, char>{" dot ", '.'}, {" at ", '@'}, {" . ", '.'}}) {
    for (std::size_t at = 0; text.size() < 500 && (at = ascii_lower(text).find(word)) != std::string::npos;)
      text.replace(at, word.size(), 1, mark);
  }
  return text;
}

// As in "sha256:d7a8…".
std::optional<Indicator> parse_labelled_hash(std::string_view text) {
  const auto colon = text.find(':');
  if (colon == std::string_view::npos) return parse_hash(text);
  std::string label = ascii_lower(text.substr(0, colon));
  std::erase(label, '-');
  const std::string_view digits = trimmed(text.substr(colon + 1), " ");
  return !label.empty() && label == hash_algorithm(digits.size()) ? parse_hash(digits) : std::nullopt;
}

std::optional<Indicator> parse_mailbox(std::string_view text, bool any_suffix) {
  if (const auto open = text.rfind('<'); open != std::string_view::npos && text.ends_with('>'))
    text = text.substr(open + 1, text.size() - open - 2);
  constexpr std::string_view kScheme = "mailto:";
  if (ascii_lower(text.substr(0, kScheme.size())) == kScheme)
    text = text.substr(0, text.find('?')).substr(kScheme.size());
  return parse_email(text, any_suffix);
}

// A name or an address, perhaps with a port. With a path it is a link that has lost its scheme.
std::optional<Indicator> parse_place(std::string_view text, bool any_suffix) {
  if (text.starts_with("*.") || text.starts_with('.')) text.remove_prefix(text.find('.') + 1);
  const std::string_view authority = text.substr(0, text.find('/'));
  const std::string_view path = text.substr(authority.size());
  auto parsed = parse_host_and_port(authority, Ipv4Forms::kDottedDecimal);
  if (!parsed || !(parsed->host.is_address || any_suffix || has_known_suffix(parsed->host.name)))
    return std::nullopt;
  if (path.size() <= 1) return Indicator::of(std::move(parsed->host));
  const bool is_bad_block = parsed->host.is_address && consists_of(path.substr(1), "0123456789.-");
  return is_bad_block ? std::nullopt : parse_link(fmt::format("http://{}", text));
}

std::optional<Indicator> parse_plain(std::string_view text, std::optional<IndicatorType> type) {
  const bool has_space = std::ranges::any_of(text, [](char byte) { return byte <= ' ' && !is_wide(byte); });
  const auto scheme_end = text.find("://");
  if (scheme_end < text.find_first_of("./")) return has_space && !type ? std::nullopt : parse_link(text);
  if (auto hash = parse_labelled_hash(text)) return hash;
  if (auto cve = parse_cve(text)) return cve;
  if (auto asn = parse_asn(text); asn && type != IndicatorType::domain)
    return Indicator{IndicatorType::network, std::move(*asn)};
  if (const auto range = AddressRange::parse(text)) return Indicator::of(*range);
  if (text.find('@') < text.find('/')) return parse_mailbox(text, type.has_value());
  if (has_space && type != IndicatorType::url) return std::nullopt;
  auto place = parse_place(text, type.has_value());
  return place && type == IndicatorType::url && place->type != type
             ? parse_link(fmt::format("http://{}", text))
             : place;
}

}  // namespace

Indicator Indicator::of(Host host) {
  return {host.is_address ? IndicatorType::host : IndicatorType::domain, std::move(host.name)};
}

Indicator Indicator::of(const AddressRange& range) {
  if (range.first == range.last) return {IndicatorType::host, range.first_text()};
  return {IndicatorType::network, range.text()};
}

std::string Indicator::id_in(std::string_view dataset) const { return keyed_id(dtype(), dataset, key); }

Document Indicator::to_document() const {
  switch (type) {
    case IndicatorType::domain:
      return {{"dtype", dtype()}, {"record", key}, {"recordType", "A"}, {"resolvedAddresses", json::array()}};
    case IndicatorType::host:
      return {{"dtype", dtype()}, {"ip", key}};
    case IndicatorType::network:
      if (key.starts_with("AS")) return {{"dtype", dtype()}, {"asn", std::stoll(key.substr(2))}};
      return {{"dtype", dtype()}, {"subnet", key}};
    case IndicatorType::url: {
      const Url url = parse_url(key).value_or(Url());
      return {{"dtype", dtype()}, {"url", key}, {"path", url.path}, {"query", url.query}};
    }
    case IndicatorType::email:
      return {{"dtype", dtype()},
              {"address", key},
              {"user", key.substr(0, key.find('@'))},
              {"domain", key.substr(key.find('@') + 1)}};
    case IndicatorType::file:
      return {{"dtype", dtype()}, {"content_hash", key}, {"hash_algorithm", hash_algorithm(key.size())}};
    case IndicatorType::vulnerability:
      break;
  }
  return {{"dtype", dtype()}, {"cve", key}};
}

std::optional<Host> Indicator::host() const {
  if (type == IndicatorType::domain || type == IndicatorType::host)
    return Host{key, type == IndicatorType::host};
  if (type == IndicatorType::email) return Host{key.substr(key.find('@') + 1)};
  return type == IndicatorType::url ? parse_host(key) : std::nullopt;
}

std::optional<Indicator> parse_indicator(std::string_view value, std::optional<IndicatorType> type) {
  if (!is_text(value)) return std::nullopt;
  const std::string plain = plain_value(value);
  const std::string_view text = without_wrapping(plain);
  auto found = parse_plain(text, type);
  if (!found && text.find(' ') != std::string_view::npos && text.find('/') == std::string_view::npos)
    found = parse_plain(with_words_as_marks(std::string(text)), type);
  return found && type.value_or(found->type) == found->type ? found : std::nullopt;
}

std::string_view name_field_of(const Document& domain) {
  if (is_camel_case(domain)) return "name";
  return text(domain, "domain").empty() ? "record" : "domain";
}

std::optional<Indicator> indicator_of(const Document& document) {
  const auto* dtype = std::ranges::find(kIndicatorDtypes, dtype_of(document));
  if (dtype == kIndicatorDtypes.end()) return std::nullopt;
  const auto type = static_cast<IndicatorType>(dtype - kIndicatorDtypes.begin());
  const auto first_of = [&](std::initializer_list<std::string_view> values) -> std::optional<Indicator> {
    for (const std::string_view value : values) {
      if (auto found = value.empty() ? std::nullopt : parse_indicator(value, type)) return found;
    }
    return std::nullopt;
  };
  const auto in = [&](std::string_view name) { return text(document, name); };
  switch (type) {
    case IndicatorType::domain:
      return first_of({in(name_field_of(document))});
    case IndicatorType::host:
      return first_of({in("ip")});
    case IndicatorType::network: {
      const auto* asn = field(document, "asn");
      const bool is_bare = asn != nullptr && (asn->is_number() || consists_of(in("asn"), "0123456789"));
      return first_of({in("subnet"),
                       is_bare ? "AS" + std::string(trimmed(to_json(*asn), "\"")) : std::string(in("asn"))});
    }
    case IndicatorType::url:
      return first_of({in("url")});
    case IndicatorType::email:
      return first_of({in("address"), in("email"), fmt::format("{}@{}", in("user"), in("domain"))});
    case IndicatorType::file:
      return first_of({in("content_hash"), in("sha256"), in("sha1"), in("md5")});
    case IndicatorType::vulnerability:
      break;
  }
  return first_of({in("cve"), in("name")});
}

std::vector<Indicator> indicators_of(const Document& document) {
  std::vector<Indicator> all;
  if (auto first = indicator_of(document)) all.push_back(std::move(*first));
  for (const std::string_view name : {"sha512", "sha256", "sha1", "md5"}) {
    const auto hash = dtype_of(document) == "file" ? parse_hash(text(document, name)) : std::nullopt;
    if (hash && std::ranges::count(all, *hash) == 0) all.push_back(*hash);
  }
  return all;
}

std::string defanged(const Indicator& indicator) {
  const std::string& key = indicator.key;
  const auto scheme_end = indicator.type == IndicatorType::url ? key.find("://") + 3 : 0;
  const auto host_end =
      indicator.type == IndicatorType::url ? key.find_first_of("/?#", scheme_end) : key.size();
  std::string safe = key.substr(0, scheme_end);
  if (safe.starts_with("http")) safe.replace(0, 4, "hxxp");
  for (const char letter : key.substr(scheme_end, host_end - scheme_end)) {
    const bool is_mark =
        letter == '.' || (indicator.type != IndicatorType::url && (letter == '@' || letter == ':'));
    safe += is_mark ? std::string{'[', letter, ']'} : std::string(1, letter);
  }
  return safe.append(key, std::min(host_end, key.size()));
}

std::string why_not_recognised(std::string_view value, std::optional<IndicatorType> type) {
  if (!is_text(value)) return "is not UTF-8 text";
  if (type) return fmt::format("is no valid {}", Indicator{*type, {}}.dtype());
  if (parse_indicator(value, IndicatorType::domain))
    return "does not lie below a known suffix; if it is a domain, use `starflow add --type domain`";
  return "is not a domain, an IP address, a network, a URL, an email address, a hash or a CVE";
}

bool has_known_suffix(const std::string& domain) {
  const auto last_dot = domain.rfind('.');
  if (last_dot == std::string::npos) return false;
  const auto is_listed = [&](std::size_t start) {
    return psl_is_public_suffix2(psl_builtin(), &domain.at(start), PSL_TYPE_ICANN | PSL_TYPE_NO_STAR_RULE) !=
           0;
  };
  // A look into the list takes a microsecond, and these have no suffixes below them.
  if (domain.ends_with(".com") || domain.ends_with(".net") || domain.ends_with(".org")) return true;
  if (is_word_in(std::string_view(domain).substr(last_dot + 1), kPrivateSuffixes)) return true;
  // Some countries are listed only with a second label, as in "co.za".
  return (is_listed(last_dot + 1) || is_listed(domain.rfind('.', last_dot - 1) + 1)) && !is_listed(0);
}

std::string registered_domain(const std::string& domain, bool by_registry) {
  std::string_view longer;
  for (std::string_view name = domain; !name.empty(); longer = name, take_until(name, '.')) {
    if (psl_is_public_suffix2(psl_builtin(), std::string(name).c_str(),
                              by_registry ? PSL_TYPE_ICANN : PSL_TYPE_ANY) != 0)
      break;
  }
  return std::string(longer);
}

std::optional<Indicator> parse_hash(std::string_view text) {
  if (hash_algorithm(text.size()).empty() || !std::ranges::all_of(text, is_hex)) return std::nullopt;
  return Indicator{IndicatorType::file, ascii_lower(text)};
}

std::optional<Indicator> parse_cve(std::string_view text) {
  if (text.size() < 13 || text.size() > 40 || ascii_lower(text.substr(0, 3)) != "cve") return std::nullopt;
  std::string key = "CVE";
  // Word processors put in dashes of their own.
  for (text.remove_prefix(3); !text.empty(); text.remove_prefix(first_character(text).size())) {
    const char32_t code = code_of(first_character(text));
    key += code == '_' || code == ' ' || (code >= 0x2010 && code <= 0x2015) ? '-' : text.front();
  }
  const bool is_sound = key.size() >= 13 && key[3] == '-' && key[8] == '-' &&
                        std::ranges::count_if(key, is_digit) == std::ssize(key) - 5;
  return is_sound ? std::optional(Indicator{IndicatorType::vulnerability, std::move(key)}) : std::nullopt;
}

std::optional<Indicator> parse_email(std::string_view text, bool any_suffix) {
  constexpr std::size_t kLongestUser = 128;
  const auto at = text.find('@');
  if (at == 0 || at > kLongestUser) return std::nullopt;
  const std::string_view user = text.substr(0, at);
  const std::string_view domain = text.substr(at + 1);
  const auto is_allowed = [](char byte) {
    return is_alnum(byte) || is_wide(byte) || is_among(byte, ".!#$%&'*+=?^_~-");
  };
  if (!std::ranges::all_of(user, is_allowed) || without_outer_spaces(user) != user ||
      domain.find(':') != std::string_view::npos)
    return std::nullopt;
  const auto parsed = parse_host_and_port(domain, Ipv4Forms::kDottedDecimal);
  if (!parsed || parsed->host.is_address || !(any_suffix || has_known_suffix(parsed->host.name)))
    return std::nullopt;
  return Indicator{IndicatorType::email, ascii_lower(user) + '@' + parsed->host.name};
}

std::optional<Indicator> parse_link(std::string_view text) {
  auto url = parse_url(text);
  // Undoing an escape can make a defanging mark, as in "(%2E)", and the key must read back as itself.
  for (int rounds = 0; url && url->text.find_first_of("([]") != std::string::npos; ++rounds) {
    const std::string plain = refang(url->text);
    if (plain == url->text) break;
    url = rounds < 3 ? parse_url(plain) : std::nullopt;
  }
  if (!url || url->text.size() > kLongestUrl) return std::nullopt;
  return Indicator{IndicatorType::url, std::move(url->text)};
}

}  // namespace starflow
