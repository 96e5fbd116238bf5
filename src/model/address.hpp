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

/// The host that a person means by a domain, an address, either with a port, or a URL, however it is
/// spaced, cased or defanged. Nothing if the text is none of them.
std::optional<Host> parse_host(std::string_view text);

}  // namespace starflow
