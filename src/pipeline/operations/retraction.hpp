// A retraction bars documents, or makes origins, changes and steps void, and then lets the graph settle. Its
// record stays until it is restored.
#pragma once

#include "pipeline/operations/plan.hpp"
#include "pipeline/records/origin.hpp"
#include "pipeline/support/settle.hpp"

namespace starflow {

class RetractionPlan {
 public:
  /// It also bars the id that the document's value has, where actors and imports would store that.
  void name(const Env& env, const std::vector<std::string>& document_ids);
  void take_back(const OriginOf& origin);
  /// An origin that another trace has by sharing the step that `instead_of` is of.
  void keep(const OriginOf& origin, const OriginOf& instead_of, bool counts);
  /// With a field_key, only that field.
  void take_back_change(const Record& revision, std::string_view field = {});
  void take_back_step(const std::string& id);

  Effects preview(const Env& env);
  Plan entries;

 private:
  TemporarySet kept_;
};

/// Each goes on from wherever an earlier try broke off, and gives its record as it then is.
Operation carry_out_retraction(const Env& env, Operation retraction);
Operation carry_out_restore(const Env& env, Operation restore);

/// Ends the force of a retraction. Throws NotFound.
Operation begin_restore(const Env& env, const std::string& id, const std::string& key_name);

}  // namespace starflow
