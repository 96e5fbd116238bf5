// What a document or a text could make an actor contact, for holding against a scope. In doubt it names more.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/network.hpp"
#include "starflow/document.hpp"

namespace starflow {

/// A domain with its subdomains, only the subdomains ("*.name"), a range of addresses, or "AS64496".
struct Place {
  static Place of(const Host& host);
  static Place of(const AddressRange& range) { return {range.text(), range}; }

  /// An autonomous system stands for addresses, though nobody here knows which.
  bool is_of_addresses() const { return range || text.starts_with("AS"); }
  bool operator==(const Place& other) const { return text == other.text; }

  std::string text;
  std::optional<AddressRange> range;
};

struct Subjects {
  std::vector<Place> places;
  /// Something is meant as a name, or as an address, and cannot be read.
  bool has_unread_name = false;
  bool has_unread_address = false;
};

/// Of any text, such as a target's. A word with no dot, such as a user name, is none.
Subjects subjects_in(std::string_view text);
Subjects subjects_of(const Document& document);

}  // namespace starflow
