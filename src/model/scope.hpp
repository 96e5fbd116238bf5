#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/address.hpp"
#include "starflow/document.hpp"

namespace starflow {

/// Which domains and addresses a trace may expand. A rule is a domain with its subdomains, an address or a
/// CIDR range. Deny wins. Allowed domains do not restrict addresses, nor the reverse.
class Scope {
 public:
  /// These throw Invalid for a rule that is none of the three.
  void allow(std::string_view rule);
  void deny(std::string_view rule);
  static Scope from_json(const Document& scope);
  Document to_json() const;

  bool empty() const { return allow_.empty() && deny_.empty(); }
  bool admits(const Host& host) const;
  /// By the domain, URL host or address that the document is about. True if it is about none.
  bool admits(const Document& document) const;
  /// Admits only what both admit.
  Scope narrowed_by(const Scope& other) const;

  bool operator==(const Scope&) const = default;

 private:
  // Each sorted, in one spelling.
  std::vector<std::string> allow_;
  std::vector<std::string> deny_;
};

}  // namespace starflow
