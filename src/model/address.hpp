// One spelling for each domain, IP address and URL.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace starflow {

struct Host {
  /// A domain in lower-case ASCII (punycode) with no final dot, or an address in its shortest form.
  std::string name;
  bool is_address = false;
  bool operator==(const Host&) const = default;
};

/// The host that a person means by a domain with any suffix, an address, either with a port, or a URL,
/// however it is spaced, cased or defanged. Nothing if the text is none of them.
std::optional<Host> parse_host(std::string_view text);

struct Url {
  /// The one spelling: no user or password, default port, dot segments, or empty query or fragment.
  /// It is ASCII, with upper-case percent escapes, and none for letters, digits or "-._~".
  std::string text;
  Host host;
  /// Starts with "/".
  std::string path;
  /// Without the "?".
  std::string query;
};

/// Nothing unless the text is "scheme://host…". Reads defanged schemes, such as hxxp, as the plain ones.
std::optional<Url> parse_url(std::string_view text);

}  // namespace starflow
