// What the index holds of a document.
#pragma once

#include <vector>

#include "model/network.hpp"
#include "search/tokens.hpp"
#include "starflow/document.hpp"

namespace starflow::search {

namespace fields {
inline constexpr std::string_view kDtype = "dtype";
inline constexpr std::string_view kDataset = "dataset";
inline constexpr std::string_view kSource = "source";
inline constexpr std::string_view kActor = "actor";
inline constexpr std::string_view kTag = "tag";
inline constexpr std::string_view kFirstSeen = "firstseen";
inline constexpr std::string_view kLastSeen = "lastseen";
inline constexpr std::string_view kId = "_id";
// No query can name these. Their terms are `exact_term`s, but for the name, which is a `whole_token`.
inline constexpr std::string_view kExactDtype = "=dtype";
inline constexpr std::string_view kExactDataset = "=dataset";
inline constexpr std::string_view kOwnValue = "=value";
inline constexpr std::string_view kWholeName = "=name";
}  // namespace fields

/// Whether its values match whole, and not word by word.
bool is_matched_whole(std::string_view field);
/// Whether Starflow gives the name a meaning. A document's own field of that name is under "data.".
bool is_reserved(std::string_view field);
/// As the index spells a field's name or path.
std::string field_name(std::string_view written);
/// Equal only for equal bytes.
std::string exact_term(std::string_view text);

/// Dates are Unix seconds.
std::optional<sqlite::Value> number_in(std::string_view text);
/// Of a text that `number_in` reads.
bool is_date(std::string_view number);
/// One spelling for equal numbers.
std::string number_term(const sqlite::Value& number);
/// In the order of the addresses, and apart from all numbers.
sqlite::Value address_value(bool is_ipv6, const AddressRange::Address& address);
std::int64_t field_number(std::string_view field);

/// Numbers, dates and addresses, by `field_number`.
using Facts = std::vector<std::pair<std::int64_t, sqlite::Value>>;

struct Entry {
  explicit Entry(const Document& document);

  bool is_cut() const { return terms.is_cut() || values.size() == kMostTerms; }

  Terms terms;
  Facts values;
};

/// The sources and actors in a document's record of later sightings.
Terms terms_of_sightings(const Document& later);

}  // namespace starflow::search
