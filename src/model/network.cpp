#include "model/network.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "model/host_name.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

using Address = AddressRange::Address;

constexpr unsigned kAddressBits = 128;
constexpr unsigned kBitsBeforeIpv4 = 96;

std::optional<std::uint32_t> whole_number(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::optional<AddressRange> one_address(std::string_view text) {
  if (const auto host = parse_ipv6(text)) return AddressRange::of(*host);
  AddressRange range;
  if (!consists_of(text, "0123456789.") ||
      inet_pton(AF_INET, std::string(text).c_str(), &range.first[12]) != 1)
    return std::nullopt;
  range.last = range.first;
  return range;
}

std::string address_text(const Address& address, bool is_ipv6) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(is_ipv6 ? AF_INET6 : AF_INET, &address.at(is_ipv6 ? 0 : 12), text.data(), text.size());
}

bool bit_of(const Address& address, unsigned index) {
  return ((address.at(index / 8) >> (7 - index % 8)) & 1U) != 0;
}

// The addresses that share the first `bits` of its 128.
AddressRange block_around(AddressRange range, unsigned bits) {
  range.last = range.first;
  for (unsigned index = bits; index < kAddressBits; ++index) {
    const auto bit = static_cast<unsigned char>(0x80U >> (index % 8));
    range.first.at(index / 8) &= static_cast<unsigned char>(~bit);
    range.last.at(index / 8) |= bit;
  }
  return range;
}

std::optional<unsigned> bits_of_netmask(std::string_view text) {
  const auto mask = one_address(text);
  if (!mask || mask->is_ipv6) return std::nullopt;
  unsigned bits = kBitsBeforeIpv4;
  while (bits < kAddressBits && bit_of(mask->first, bits)) ++bits;
  return block_around(*mask, bits).first == mask->first ? std::optional(bits - kBitsBeforeIpv4)
                                                        : std::nullopt;
}

std::optional<AddressRange> parse_block(std::string_view address, std::string_view size) {
  const auto range = one_address(address);
  auto bits = size.find('.') == std::string_view::npos ? whole_number(size) : bits_of_netmask(size);
  if (!range || !bits || *bits > kAddressBits) return std::nullopt;
  // An IPv4 address may be written as an IPv6 one, and then the size counts all the bits.
  if (address.find(':') == std::string_view::npos) *bits += kBitsBeforeIpv4;
  if (*bits > kAddressBits || (!range->is_ipv6 && *bits < kBitsBeforeIpv4)) return std::nullopt;
  return block_around(*range, *bits);
}

std::optional<AddressRange> parse_span(std::string_view from, std::string_view to) {
  auto range = one_address(from);
  if (!range) return std::nullopt;
  if (const auto end = one_address(to); end && end->is_ipv6 == range->is_ipv6) {
    range->last = end->last;
  } else if (const auto octet = whole_number(to); octet && *octet <= UINT8_MAX && !range->is_ipv6) {
    range->last.back() = static_cast<unsigned char>(*octet);
  } else {
    return std::nullopt;
  }
  return range->first <= range->last ? range : std::nullopt;
}

}  // namespace

std::optional<AddressRange> AddressRange::parse(std::string_view text) {
  if (text.empty() || (!is_hex(text.front()) && text.front() != ':')) return std::nullopt;
  for (const std::string_view mark : {"/", "-", "–", "—"}) {
    if (const auto at = text.find(mark); at != std::string_view::npos)
      return (mark == "/" ? parse_block : parse_span)(trimmed(text.substr(0, at), " "),
                                                      trimmed(text.substr(at + mark.size()), " "));
  }
  return one_address(text);
}

AddressRange AddressRange::of(const Host& host) {
  AddressRange range{.is_ipv6 = host.name.find(':') != std::string::npos};
  inet_pton(range.is_ipv6 ? AF_INET6 : AF_INET, host.name.c_str(), &range.first.at(range.is_ipv6 ? 0 : 12));
  range.last = range.first;
  return range;
}

std::string AddressRange::first_text() const { return address_text(first, is_ipv6); }

std::string AddressRange::text() const {
  unsigned shared = first == last ? kAddressBits : 0;
  while (shared < kAddressBits && bit_of(first, shared) == bit_of(last, shared)) ++shared;
  if (block_around(*this, shared) != *this) return first_text() + '-' + address_text(last, is_ipv6);
  return first_text() + '/' + std::to_string(is_ipv6 ? shared : shared - kBitsBeforeIpv4);
}

std::optional<AddressRange> AddressRange::overlap(const AddressRange& other) const {
  const AddressRange both{is_ipv6, std::max(first, other.first), std::min(last, other.last)};
  return is_ipv6 == other.is_ipv6 && both.first <= both.last ? std::optional(both) : std::nullopt;
}

std::optional<AddressRange> AddressRange::after(const AddressRange& other) const {
  if (other.last >= last) return std::nullopt;
  Address next = other.last;
  for (auto byte = next.rbegin(); ++*byte == 0; ++byte) {
  }
  return AddressRange{is_ipv6, std::max(first, next), last};
}

std::optional<std::string> parse_asn(std::string_view text) {
  if (text.size() < 3 || !is_among(text[0], "aA") || !is_among(text[1], "sS")) return std::nullopt;
  text.remove_prefix(is_among(text[2], "nN") ? 3 : 2);
  const auto number = whole_number(text.substr(text.starts_with(' ') ? 1 : 0));
  return number ? std::optional("AS" + std::to_string(*number)) : std::nullopt;
}

}  // namespace starflow
