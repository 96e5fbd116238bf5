#pragma once

#include "formats/imports/findings.hpp"
#include "ports/store.hpp"
#include "sql/temporary_set.hpp"

namespace starflow {

/// Counts what a reader finds, and passes each thing on once.
class ImportReport final : public Findings {
 public:
  explicit ImportReport(Findings& next) : next_(next) {}

  void found(const Indicator& indicator, const Document& details) override;
  void related(const Indicator& source, std::string_view predicate, const Indicator& target,
               const Document& details) override;
  void skipped(std::string_view type) override;
  void rejected(std::size_t line, std::string_view why) override;

  /// `found` and `skipped` by type, `repeats`, `relations`, `rejected`, and the first `errors`.
  Document to_json() const;

 private:
  Findings& next_;
  /// Among a million values, two share a digest in one import of 40 million.
  TemporaryDigests seen_;
  Counts found_;
  Counts skipped_;
  std::int64_t repeats_ = 0;
  std::int64_t relations_ = 0;
  std::int64_t rejected_ = 0;
  json::array errors_;
};

Document to_object(const Counts& counts);

}  // namespace starflow
