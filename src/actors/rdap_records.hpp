// Reading RDAP's bootstrap files (RFC 9224) and replies (RFC 9083). No I/O.
#pragma once

#include "model/lookup.hpp"

namespace starflow {

/// The bootstrap file for a domain, an address, a network or an AS, such as "ipv4.json".
std::string_view bootstrap_file_for(const Indicator& value);
/// The base URL of its registry, ending in "/". Empty if the file names none.
std::string registry_for(const Indicator& value, const Document& bootstrap);
/// Below that base, such as "ip/192.0.2.1".
std::string rdap_path_for(const Indicator& value);

/// `value` is what was asked about: the subject, or its registered domain.
void report_rdap(Lookup& lookup, const Indicator& value, const Document& reply);

}  // namespace starflow
