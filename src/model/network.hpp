#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "model/address.hpp"

namespace starflow {

/// One or more IP addresses in a row, of one family.
struct AddressRange {
  /// Most significant byte first. An IPv4 address has the last four.
  using Address = std::array<unsigned char, 16>;

  /// From an address, a CIDR block, a block with a netmask, "first-last" or "192.0.2.10-20".
  static std::optional<AddressRange> parse(std::string_view text);
  /// `host` must be an address.
  static AddressRange of(const Host& host);

  /// A CIDR block if it is one, and else "first-last".
  std::string text() const;
  std::string first_text() const;
  std::optional<AddressRange> overlap(const AddressRange& other) const;
  /// What is left of it past the end of `other`.
  std::optional<AddressRange> after(const AddressRange& other) const;
  auto operator<=>(const AddressRange&) const = default;

  bool is_ipv6 = false;
  Address first{};
  Address last{};
};

/// "AS64496", from that in any case, with a space, or as "ASN64496".
std::optional<std::string> parse_asn(std::string_view text);

}  // namespace starflow
