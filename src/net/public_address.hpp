#pragma once

#include "model/address.hpp"

namespace starflow {

/// Whether an IP address is one of the Internet at large: not loopback, private, link-local, multicast or
/// reserved, nor an IPv6 form that carries an IPv4 address on to somewhere else.
bool is_public_address(const Host& address);

}  // namespace starflow
