#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/subjects.hpp"

namespace starflow {

/// Which domains and addresses a trace may expand, and whom its actors may contact. A rule is a Place. Deny
/// wins. Allowed domains do not restrict addresses, nor the reverse.
class Scope {
 public:
  /// These throw Invalid for a rule that is no place. Denying "*.name" denies the name too.
  void allow(std::string_view rule);
  void deny(std::string_view rule);
  static Scope from_json(const Document& scope);
  Document to_json() const;

  bool admits_all() const { return allow_.empty() && deny_.empty(); }
  bool empty() const { return admits_all() && !passive && tlp.empty(); }
  bool admits(const Host& host) const;
  /// What cannot be read is not admitted if any rule is of its kind.
  bool admits(const Subjects& subjects) const;
  bool admits(const Document& document) const { return admits_all() || admits(subjects_of(document)); }
  /// By the deny list alone.
  bool denies(const Document& document) const;
  /// Admits only what both admit.
  Scope narrowed_by(const Scope& other) const;

  void tighten(std::string_view tlp_level);

  bool operator==(const Scope&) const = default;

  /// No actor may contact the subject.
  bool passive = false;
  /// The marking of the imported value that the work comes from, if it is above green.
  std::string tlp;

 private:
  bool admits(const Place& place) const;

  // Each sorted by its text.
  std::vector<Place> allow_;
  std::vector<Place> deny_;
};

}  // namespace starflow
