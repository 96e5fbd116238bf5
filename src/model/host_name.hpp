// The host part of an address, for address.cpp and url.cpp.
#pragma once

#include <cstdint>

#include "model/address.hpp"

namespace starflow {

/// Only in a URL do numbers such as "0xc0.0.519" mean an address; elsewhere they are likelier a mistake.
enum class Ipv4Forms { kDottedDecimal, kAsInBrowsers };

struct HostAndPort {
  Host host;
  std::optional<std::uint16_t> port;
};

/// A domain, an IPv4 address or an IPv6 address in brackets, then perhaps ":port".
std::optional<HostAndPort> parse_host_and_port(std::string_view text, Ipv4Forms forms);
/// Without brackets. An IPv4-mapped address gives the IPv4 address.
std::optional<Host> parse_ipv6(std::string_view text);

}  // namespace starflow
