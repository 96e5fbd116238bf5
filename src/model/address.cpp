#include "model/address.hpp"

#include "model/host_name.hpp"
#include "model/plain_text.hpp"

namespace starflow {
namespace {

/// "example.org:8080/a" has a host. "192.0.2.0/24" and "and/or" have none.
std::optional<Host> host_without_scheme(std::string_view text) {
  const auto authority = text.substr(0, text.find_first_of("/?#"));
  const auto rest = text.substr(authority.size());
  auto parsed = parse_host_and_port(authority, Ipv4Forms::kDottedDecimal);
  if (!parsed) return std::nullopt;
  if (!rest.empty()) {
    const bool is_range = rest.size() > 1 && rest.find_first_not_of("0123456789.", 1) == std::string::npos;
    const bool is_word = parsed->host.name.find('.') == std::string::npos;
    if (parsed->host.is_address ? is_range : is_word) return std::nullopt;
  }
  return std::move(parsed->host);
}

}  // namespace

std::optional<Host> parse_host(std::string_view text) {
  const std::string plain = plain_value(text);
  if (auto url = parse_url(plain)) return std::move(url->host);
  if (auto address = parse_ipv6(plain)) return address;
  return host_without_scheme(std::string_view(plain).substr(plain.starts_with("*.") ? 2 : 0));
}

}  // namespace starflow
