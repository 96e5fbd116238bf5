// What the formats that hold only indicators share.
#pragma once

#include <memory>

#include "formats/export_pass.hpp"
#include "model/annotation.hpp"
#include "model/indicator.hpp"
#include "sql/temporary_set.hpp"

namespace starflow {

/// For the ids that no standard lays down.
inline constexpr std::string_view kOwnUuidSpace = "6f1d3c0e-5b0a-4c47-9a55-7d2f8e1b64a9";

/// Gives each value once, however many documents have it, and remarks at the end on what is no indicator.
class IndicatorWalk {
 public:
  using Visit = std::function<void(const Indicator&, const Document&, std::string& out)>;

  explicit IndicatorWalk(ExportRequest request) : request_(std::move(request)) {}
  static ExportPass pass(const std::shared_ptr<IndicatorWalk>& walk, Visit visit);
  /// To go before it: learns the strictest TLP level that imports have given each value, and the relations'
  /// ends.
  static std::vector<ExportPass> marking_passes(const std::shared_ptr<IndicatorWalk>& walk);

  /// Empty if it has none.
  std::string tlp_of(const Indicator& indicator) { return levels_of_values_.get(indicator.key); }
  /// Of all the documents that are the value.
  Annotation annotation_of(const Indicator& indicator);
  /// Of a document that `marking_passes` has met.
  std::optional<Indicator> value_of(std::string_view id);

 private:
  ExportRequest request_;
  TemporarySet written_;
  TemporaryMap levels_of_ids_;
  TemporaryMap levels_of_values_;
  TemporaryMap values_of_ids_;
  TemporaryMap annotations_;
  std::int64_t left_out_ = 0;
};

}  // namespace starflow
