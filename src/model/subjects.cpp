#include "model/subjects.hpp"

#include <algorithm>
#include <span>

#include "model/envelope.hpp"
#include "model/host_name.hpp"
#include "model/indicator_search.hpp"
#include "model/json.hpp"
#include "model/plain_text.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::string_view kBetweenValues = " \t\r\n\f\v,;|";

template <class Visit>
void for_each_piece(std::string_view text, std::string_view separators, const Visit& visit) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) visit(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

bool has_dot(std::string_view text) {
  return std::ranges::any_of(std::array{".", "。", "．", "｡", "․", "﹒"},
                             [&](const char* dot) { return text.find(dot) != std::string_view::npos; });
}

class SubjectReader {
 public:
  void read_text(std::string_view written) {
    const std::string plain = plain_value(written);
    if (read_range(plain)) return;
    if (const auto asn = parse_asn(plain)) return found.places.push_back({*asn});
    const bool has_wildcard = plain.find("*.") != std::string::npos;
    const auto add = [&](const Indicator& each, std::size_t /*line*/) {
      // The search gives "*.name" as the name itself.
      if (has_wildcard && each.type == IndicatorType::domain) return;
      if (const auto host = each.host()) found.places.push_back(Place::of(*host));
      if (each.type == IndicatorType::network) read_range(each.key);
    };
    find_indicators(plain, {add});
    // As in "example dot org".
    if (const auto whole = parse_indicator(plain);
        whole && whole->host() && plain.find(' ') != std::string::npos)
      found.places.push_back(Place::of(*whole->host()));
    for_each_piece(plain, " \t\r\n\f\v", [&](std::string_view word) { read_word(word); });
  }

  /// It is there to name a host, so even one word does.
  void read_name(std::string_view written) {
    const std::size_t before = found.places.size();
    const auto url = parse_url(plain_value(written));
    if (url && written.find_first_of(" \t\r\n\\") == std::string_view::npos)
      return found.places.push_back(Place::of(url->host));
    read_text(written);
    if (found.places.size() > before || plain_value(written).empty()) return;
    if (const auto host = parse_host(written)) return found.places.push_back(Place::of(*host));
    // A path alone is on no host.
    if (!written.starts_with('/')) found.has_unread_name = found.has_unread_address = true;
  }

  Subjects found;

 private:
  bool read_range(std::string_view text) {
    const auto range = AddressRange::parse(text);
    if (range) found.places.push_back(Place::of(*range));
    return range.has_value();
  }

  void read_word(std::string_view word) {
    // Nmap's "192.0.2.1,5".
    if (const auto last = word.substr(word.rfind(',') + 1); last.size() < word.size() && has_dot(word) &&
                                                            consists_of(word, "0123456789.,-*") &&
                                                            !last.empty() && !AddressRange::parse(last))
      found.has_unread_address = true;
    bool in_link = false;
    for_each_piece(word, kBetweenValues, [&](std::string_view value) {
      // A comma in a link is mostly part of it, but a tool may take it for the start of another value.
      if (!in_link || parse_indicator(value)) read_value(trimmed(value, "\"'`<>(){}"));
      in_link = in_link || value.find("://") != std::string_view::npos;
    });
  }

  void read_value(std::string_view value) {
    if (const auto asn = parse_asn(value)) return found.places.push_back({*asn});
    if (read_range(value)) return;
    const auto scheme_end = value.find("://");
    const bool is_link = scheme_end < value.find_first_of("/?#");
    std::string_view rest = value.substr(is_link ? scheme_end + 3 : 0);
    rest.remove_prefix(std::min(rest.find_first_not_of("/\\"), rest.size()));
    const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
    if (const auto url = parse_url(value)) {
      found.places.push_back(Place::of(url->host));
      // Browsers end the host at a backslash, and other programs do not.
      if (authority.find('\\') == std::string_view::npos) return;
    }
    const std::size_t before = found.places.size();
    read_authority(percent_decoded(authority).value_or(std::string(authority)));
    const std::string_view path = rest.substr(authority.size());
    const bool has_place = found.places.size() > before;
    found.has_unread_name = found.has_unread_name || (is_link && !has_place && !value.starts_with("file:"));
    // A scanner reads "example.org/24" as a network too.
    if (has_place && !is_link && path.size() > 1 && is_digit(path[1]) &&
        consists_of(path.substr(1), "0123456789.:") && (found.places.back().range || path.size() <= 3))
      found.has_unread_address = true;
    // As in "either/example.org".
    if (!has_place && !is_link) {
      for_each_piece(path, "/?#", [&](std::string_view part) {
        if (parse_indicator(part)) read_authority(part);
      });
    }
  }

  void read_authority(std::string_view authority) {
    // What stands before the first @ is a user, unless a backslash has ended a host there.
    const auto at = authority.find('@');
    const bool has_user = at < authority.find('\\') && at + 1 < authority.size();
    if (has_user) authority.remove_prefix(at + 1);
    if (read_host(authority, has_user && at > 0) || read_range(authority.substr(0, authority.find('%'))))
      return;
    for_each_piece(authority, "!\"#$%&'()+<=>@[\\]^`{}~", [&](std::string_view part) {
      if (read_host(part) || read_range(part)) return;
      const bool is_like_ipv6 =
          std::ranges::count(part, ':') > 2 && consists_of(part, "0123456789abcdefABCDEF:.-*") &&
          (part.find("::") != std::string_view::npos || std::ranges::count(part, ':') > 6);
      found.has_unread_address = found.has_unread_address || is_like_ipv6;
      for_each_piece(part, ":", [&](std::string_view name) {
        name = trimmed(name, ".");
        if (!has_dot(name) || read_host(name)) return;
        (consists_of(name, "0123456789.-*") ? found.has_unread_address : found.has_unread_name) = true;
      });
    });
  }

  bool read_host(std::string_view text, bool has_user = false) {
    const bool is_wild = text.starts_with("*.");
    // The resolver of most tools reads "0xc0.0.519" and "3221225991" as addresses.
    const auto parsed = parse_host_and_port(text.substr(is_wild ? 2 : 0), Ipv4Forms::kAsInBrowsers);
    if (!parsed) return false;
    const Host& host = parsed->host;
    if (host.is_address && !has_dot(text) && host.name.starts_with("0.")) return true;
    // "192.0.2.1-5.7" would pass for a domain.
    if (!host.is_address && consists_of(host.name, "0123456789.-")) return false;
    // Some tools read a number with a leading zero as octal, and some as decimal.
    if (host.is_address && has_dot(text) && text.find(host.name) == std::string_view::npos &&
        consists_of(text, "0123456789."))
      found.has_unread_address = true;
    if (host.is_address || is_wild || has_user || parsed->port || has_dot(host.name))
      found.places.push_back(is_wild && !host.is_address ? Place{"*." + host.name} : Place::of(host));
    return true;
  }
};

}  // namespace

Place Place::of(const Host& host) { return host.is_address ? of(AddressRange::of(host)) : Place{host.name}; }

Subjects subjects_in(std::string_view text) {
  SubjectReader reader;
  reader.read_text(text);
  return std::move(reader.found);
}

Subjects subjects_of(const Document& document) {
  const std::string_view dtype = dtype_of(document);
  SubjectReader reader;
  const auto read = [&](std::string_view name, void (SubjectReader::*as)(std::string_view)) {
    const json::value* value = field(document, name);
    if (value == nullptr) return;
    for (const auto& each : value->is_array()
                                ? std::span(value->get_array().data(), value->get_array().size())
                                : std::span(value, 1)) {
      if (each.is_string()) (reader.*as)(each.get_string());
      if (each.is_number()) reader.read_text((name == "asn" ? "AS" : "") + to_json(each));
    }
  };
  if (dtype == "target") read("target", &SubjectReader::read_text);
  // A message's `url` says where it was posted, not what it is about.
  if (dtype == "target" || dtype == "message" || dtype == "relation") return std::move(reader.found);
  for (const std::string_view name : {"domain", "url", "ip", "subnet"}) read(name, &SubjectReader::read_name);
  for (const std::string_view name : {"host", "hostname"}) read(name, &SubjectReader::read_text);
  if (dtype == "domain") read("record", &SubjectReader::read_name);
  if (dtype == "domain" && is_camel_case(document)) read("name", &SubjectReader::read_name);
  if (dtype == "email") read("address", &SubjectReader::read_text), read("email", &SubjectReader::read_text);
  if (dtype == "network" && text(document, "subnet").empty()) read("asn", &SubjectReader::read_text);
  return std::move(reader.found);
}

}  // namespace starflow
