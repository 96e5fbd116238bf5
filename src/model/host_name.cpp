#include "model/host_name.hpp"

#include <arpa/inet.h>
#include <idn2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>
#include <vector>

#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMaxLabelBytes = 63;
constexpr std::size_t kMaxDomainBytes = 253;
// The longest domain, were each of its characters four bytes of UTF-8.
constexpr std::size_t kMaxUnicodeDomainBytes = 4 * (kMaxDomainBytes + 1);

Host address_host(int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> name{};
  return {inet_ntop(family, address, name.data(), name.size()), true};
}

std::vector<std::string> split_labels(std::string name) {
  for (const std::string_view dot : {"。", "．", "｡"}) {
    for (auto at = name.find(dot); at != std::string::npos; at = name.find(dot, at)) {
      name.replace(at, dot.size(), 1, '.');
    }
  }
  if (name.ends_with('.')) name.pop_back();
  std::vector<std::string> labels(1);
  for (const char character : name) {
    if (character == '.') {
      labels.emplace_back();
    } else {
      labels.back() += character;
    }
  }
  return labels;
}

/// Empty if IDNA refuses the label. ASCII bypasses it, as it would refuse names in use, such as "r3---sn".
std::string ascii_label(const std::string& label) {
  if (std::ranges::all_of(label, [](unsigned char byte) { return byte < 0x80; })) return ascii_lower(label);
  char* ascii = nullptr;
  int status = idn2_to_ascii_8z(label.c_str(), &ascii, IDN2_NONTRANSITIONAL);
  // Symbols and emoji, which browsers accept, pass only the transitional rules.
  if (status == IDN2_DISALLOWED) status = idn2_to_ascii_8z(label.c_str(), &ascii, IDN2_TRANSITIONAL);
  const std::unique_ptr<char, void (*)(void*)> owner(ascii, idn2_free);
  return status == IDN2_OK ? ascii : "";
}

bool is_dns_label(std::string_view label) {
  return !label.empty() && label.size() <= kMaxLabelBytes && std::ranges::all_of(label, [](char byte) {
    return is_lower(byte) || is_digit(byte) || byte == '-' || byte == '_';
  });
}

bool is_number_label(std::string_view label) {
  return label.starts_with("0x") ? consists_of(label.substr(2), "0123456789abcdef")
                                 : consists_of(label, "0123456789");
}

std::optional<Host> parse_ipv4(const std::string& name, Ipv4Forms forms) {
  in_addr address{};
  const int parsed = forms == Ipv4Forms::kAsInBrowsers ? inet_aton(name.c_str(), &address)
                                                       : inet_pton(AF_INET, name.c_str(), &address);
  if (parsed != 1) return std::nullopt;
  return address_host(AF_INET, &address);
}

std::optional<Host> parse_domain_or_ipv4(std::string_view text, Ipv4Forms forms) {
  if (text.size() > kMaxUnicodeDomainBytes || text.find('\0') != std::string_view::npos) return std::nullopt;
  auto labels = split_labels(std::string(text));
  for (auto& label : labels) {
    label = ascii_label(label);
    if (!is_dns_label(label)) return std::nullopt;
  }
  std::string name = join(labels, ".");
  if (is_number_label(labels.back())) return parse_ipv4(name, forms);
  // No registry takes a hyphen at the edge of a label, but the owners of domains give out such subdomains.
  const auto registered = labels.size() > 2 ? labels.end() - 2 : labels.begin();
  const auto hyphen_at_edge = [](const auto& label) { return label.front() == '-' || label.back() == '-'; };
  if (name.size() > kMaxDomainBytes || std::any_of(registered, labels.end(), hyphen_at_edge)) {
    return std::nullopt;
  }
  return Host{std::move(name), false};
}

}  // namespace

std::optional<Host> parse_ipv6(std::string_view text) {
  in6_addr address{};
  if (!consists_of(text, "0123456789abcdefABCDEF:.") ||
      inet_pton(AF_INET6, std::string(text).c_str(), &address) != 1) {
    return std::nullopt;
  }
  return IN6_IS_ADDR_V4MAPPED(&address) ? address_host(AF_INET, &address.s6_addr[12])
                                        : address_host(AF_INET6, &address);
}

std::optional<HostAndPort> parse_host_and_port(std::string_view text, Ipv4Forms forms) {
  std::optional<std::uint16_t> port;
  if (const auto colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, port.emplace());
    if (error != std::errc() || stop != end) return std::nullopt;
    text = text.substr(0, colon);
  }
  auto host = text.starts_with('[') && text.ends_with(']') ? parse_ipv6(text.substr(1, text.size() - 2))
                                                           : parse_domain_or_ipv4(text, forms);
  if (!host) return std::nullopt;
  return HostAndPort{std::move(*host), port};
}

}  // namespace starflow
