#include "model/address.hpp"

#include <array>

#include "model/host_name.hpp"

namespace starflow {
namespace {

std::string_view without_outer_spaces(std::string_view text) {
  static constexpr std::array<std::string_view, 13> kSpaces = {
      " ",      "\t",     "\r",     "\n",     "\u00a0", "\u2009", "\u200b",
      "\u200e", "\u200f", "\u202f", "\u2060", "\u3000", "\ufeff"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const auto space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

struct DefangMark {
  std::size_t size = 0;
  std::string meaning;
};

/// The mark that the text starts with, if it does.
std::optional<DefangMark> leading_defang_mark(std::string_view text) {
  constexpr std::string_view kLongestMark = "[ dot ]";
  const auto bracket = std::string_view("[({").find(text.front());
  if (bracket == std::string_view::npos) return std::nullopt;
  const auto close = text.substr(0, kLongestMark.size()).find(std::string_view("])}")[bracket]);
  if (close == std::string_view::npos) return std::nullopt;
  const auto inside = ascii_lower(without_outer_spaces(text.substr(1, close - 1)));
  if (inside == "." || inside == "dot") return DefangMark{close + 1, "."};
  // In round brackets these would be smileys.
  if (text.front() == '[' && (inside == ":" || inside == "://" || inside == "/")) {
    return DefangMark{close + 1, inside};
  }
  return std::nullopt;
}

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

std::string refang(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const auto mark = leading_defang_mark(text);
    if (!mark) {
      plain += text.front();
      text.remove_prefix(1);
      continue;
    }
    text.remove_prefix(mark->size);
    if (plain.ends_with(' ') && text.starts_with(' ')) {
      plain.pop_back();
      text.remove_prefix(1);
    }
    plain += mark->meaning;
  }
  return plain;
}

std::optional<Host> parse_host(std::string_view text) {
  const std::string plain = refang(without_outer_spaces(text));
  if (auto url = parse_url(plain)) return std::move(url->host);
  if (auto address = parse_ipv6(plain)) return address;
  return host_without_scheme(plain);
}

}  // namespace starflow
