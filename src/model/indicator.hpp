// The values that investigations are about, each in one spelling, so that it is one document however it came.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/address.hpp"
#include "model/network.hpp"
#include "starflow/document.hpp"

namespace starflow {

enum class IndicatorType { domain, host, network, url, email, file, vulnerability };
inline constexpr std::array<std::string_view, 7> kIndicatorDtypes = {"domain", "host", "network",      "url",
                                                                     "email",  "file", "vulnerability"};

/// One huge link must not make a document that is too large to store.
inline constexpr std::size_t kLongestUrl = 65536;

struct Indicator {
  IndicatorType type = IndicatorType::domain;
  std::string key;

  static Indicator of(Host host);
  /// A range of one address is a host.
  static Indicator of(const AddressRange& range);

  std::string_view dtype() const { return kIndicatorDtypes.at(static_cast<std::size_t>(type)); }
  std::string id_in(std::string_view dataset) const;
  /// Its dtype and fields, the same whoever finds it, so that finding it again changes nothing.
  Document to_document() const;
  /// What a domain, a host, a URL or an email address is at.
  std::optional<Host> host() const;
  auto operator<=>(const Indicator&) const = default;
};

/// What one value is, however it is spaced, cased, coloured or defanged. With a `type` it must be of that,
/// and a domain may then have any suffix.
std::optional<Indicator> parse_indicator(std::string_view value, std::optional<IndicatorType> type = {});
/// The value that a document of one of these dtypes is about, in any generation.
std::optional<Indicator> indicator_of(const Document& document);
/// The same first, and then a file's other hashes.
std::vector<Indicator> indicators_of(const Document& document);
/// The field in which a domain document has its name.
std::string_view name_field_of(const Document& domain);
/// Safe to paste where it might be clicked. `parse_indicator` reads it back.
std::string defanged(const Indicator& indicator);
/// Why a value gives nothing, for a message that has named it.
std::string why_not_recognised(std::string_view value, std::optional<IndicatorType> type = {});

/// Whether the name lies below a suffix of the public list, or a reserved or customary private one.
bool has_known_suffix(const std::string& domain);

/// The part of a name that was registered, such as "example.co.uk". Empty for a suffix. With `by_registry`, a
/// suffix that a company gives out names below, such as "github.io", is itself what was registered.
std::string registered_domain(const std::string& domain, bool by_registry);

// Parts of the above, for text that is plain already.
std::optional<Indicator> parse_hash(std::string_view text);
std::optional<Indicator> parse_cve(std::string_view text);
std::optional<Indicator> parse_email(std::string_view text, bool any_suffix = false);
std::optional<Indicator> parse_link(std::string_view text);

}  // namespace starflow
