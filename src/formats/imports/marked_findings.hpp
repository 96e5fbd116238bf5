// For STIX and MISP, where a value has a type and markings, and may come several times with different ones.
#pragma once

#include <map>
#include <vector>

#include "formats/imports/findings.hpp"
#include "model/tlp.hpp"

namespace starflow {

/// The part of the details that a relation between two values keeps.
Document marking_of(const Document& details);

class MarkedFindings {
 public:
  explicit MarkedFindings(Findings& findings) : findings_(findings) {}

  /// A value that the file calls a `type`, which is one of `types` here. If it is not valid it is counted.
  /// Appends it to `into`.
  void add(std::string_view value, std::string_view type, std::initializer_list<IndicatorType> types,
           const Document& details, std::vector<Indicator>& into);
  /// Each of `sources` to each of `targets`. `type` is the file's word for it. False if either has none.
  bool relate(const std::vector<Indicator>& sources, std::string_view type,
              const std::vector<Indicator>& targets, Document details);
  void skip(std::string_view type);
  /// Reports each value once, with the strictest marking and all the tags that it has anywhere.
  void report();

 private:
  struct Link {
    Indicator source;
    std::string predicate;
    Indicator target;
    Document details;
  };

  Findings& findings_;
  std::map<Indicator, Document> details_;
  std::vector<const Indicator*> order_;
  std::vector<Link> links_;
};

}  // namespace starflow
