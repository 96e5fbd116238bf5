#include <algorithm>
#include <array>
#include <charconv>

#include "model/address.hpp"
#include "model/host_name.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

bool is_scheme(std::string_view lower) {
  return !lower.empty() && lower.front() >= 'a' &&
         lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-") == std::string_view::npos;
}

std::string plain_scheme(std::string_view written) {
  std::string scheme = ascii_lower(written);
  const bool secure = scheme.ends_with('s');
  const std::string_view stem = std::string_view(scheme).substr(0, scheme.size() - (secure ? 1 : 0));
  if (stem == "meow" ||
      (stem.size() == 4 && stem[0] == 'h' && stem[3] == 'p' && consists_of(stem.substr(1, 2), "tx*_")))
    return secure ? "https" : "http";
  if (is_word_in(scheme, " fxp fxps sfxp tfxp ")) std::ranges::replace(scheme, 'x', 't');
  return scheme;
}

bool is_default_port(std::string_view scheme, int port) {
  static constexpr std::array<std::pair<std::string_view, int>, 7> kPorts = {
      {{"http", 80}, {"https", 443}, {"ws", 80}, {"wss", 443}, {"ftp", 21}, {"ftps", 990}, {"sftp", 22}}};
  return std::ranges::find(kPorts, std::pair(scheme, port)) != kPorts.end();
}

struct UrlByte {
  char value = 0;
  bool escaped = false;
};

/// Removes one character or one percent escape from the front of the text.
UrlByte take_url_byte(std::string_view& text) {
  if (text.size() >= 3 && text.front() == '%') {
    unsigned char value = 0;
    if (std::from_chars(text.data() + 1, text.data() + 3, value, 16).ptr == text.data() + 3) {
      text.remove_prefix(3);
      return {static_cast<char>(value), true};
    }
  }
  const char value = text.front();
  text.remove_prefix(1);
  return {value, false};
}

bool is_unreserved(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') ||
         byte == '-' || byte == '.' || byte == '_' || byte == '~';
}

/// A delimiter stays as it was written, since a server may tell "/" from "%2F".
std::string with_clean_escapes(std::string_view text) {
  constexpr std::string_view kDelimiters = ":/?#[]@!$&'()*+,;=";
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string clean;
  while (!text.empty()) {
    const auto [value, escaped] = take_url_byte(text);
    if (is_unreserved(value) || (!escaped && kDelimiters.find(value) != std::string_view::npos)) {
      clean += value;
    } else {
      const auto byte = static_cast<unsigned char>(value);
      clean += {'%', kDigits[byte / 16U], kDigits[byte % 16U]};
    }
  }
  return clean;
}

std::string clean_path(std::string_view written) {
  std::string slashed(written);
  std::ranges::replace(slashed, '\\', '/');
  const std::string escaped = with_clean_escapes(slashed);
  std::string path;
  for (std::string_view rest = escaped; !rest.empty();) {
    const auto segment = rest.substr(0, rest.find('/', 1));
    rest.remove_prefix(segment.size());
    if (segment == "/.." && !path.empty()) path.resize(path.rfind('/'));
    if (segment != "/.." && segment != "/.") {
      path += segment;
    } else if (rest.empty()) {
      path += '/';
    }
  }
  return path.empty() ? "/" : path;
}

std::optional<HostAndPort> parse_url_authority(std::string_view text) {
  if (const auto at = text.rfind('@'); at != std::string_view::npos) text.remove_prefix(at + 1);
  if (text.ends_with(':')) text.remove_suffix(1);
  std::string decoded;
  while (!text.empty()) {
    const auto [value, escaped] = take_url_byte(text);
    if (escaped && (value == ':' || value == '[')) return std::nullopt;
    decoded += value;
  }
  return parse_host_and_port(decoded, Ipv4Forms::kAsInBrowsers);
}

/// Cuts the text at the first `separator`, and returns what followed it.
std::string_view cut_url_part(std::string_view& text, char separator) {
  const auto at = text.find(separator);
  if (at == std::string_view::npos) return {};
  const auto part = text.substr(at + 1);
  text = text.substr(0, at);
  return part;
}

}  // namespace

std::optional<Url> parse_url(std::string_view text) {
  const auto scheme_end = text.find("://");
  if (scheme_end == std::string_view::npos) return std::nullopt;
  const std::string scheme = plain_scheme(text.substr(0, scheme_end));
  if (!is_scheme(scheme)) return std::nullopt;
  text.remove_prefix(scheme_end + 3);
  const auto fragment = cut_url_part(text, '#');
  const auto query = cut_url_part(text, '?');
  // Browsers read a backslash as a slash, so "a.test\@b.test" leads to a.test.
  const auto path_start = std::min(text.find_first_of("/\\"), text.size());
  const auto authority = parse_url_authority(text.substr(0, path_start));
  if (!authority) return std::nullopt;

  const auto& [host, port] = *authority;
  Url url{scheme + "://", host, clean_path(text.substr(path_start)), with_clean_escapes(query)};
  url.text += host.name.find(':') == std::string::npos ? host.name : '[' + host.name + ']';
  if (port && !is_default_port(scheme, *port)) url.text += ':' + std::to_string(*port);
  url.text += url.path;
  if (!query.empty()) url.text += '?' + url.query;
  if (!fragment.empty()) url.text += '#' + with_clean_escapes(fragment);
  return url;
}

}  // namespace starflow
