#include "pipeline/operations/tagging.hpp"

#include "model/annotation.hpp"
#include "model/fields.hpp"
#include "pipeline/operations/plan.hpp"
#include "pipeline/support/edits.hpp"

namespace starflow {

Document carry_out_tagging(const Env& env, const Operation& tagging) {
  constexpr std::size_t kMostErrors = 100;
  const auto edit = [&](Document& document) {
    Annotation annotation = Annotation::of(document);
    for (const auto& tag : array_at(tagging.details, "remove"))
      annotation.tags.erase(std::string(tag.as_string()));
    for (const auto& tag : array_at(tagging.details, "add")) annotation.tags.emplace(tag.as_string());
    if (tagging.details.contains("note")) annotation.note = string_at(tagging.details, "note");
    annotation.write_to(document);
  };
  std::int64_t changed = 0;
  std::size_t failed = 0;
  json::array errors;
  for_each_planned(env, tagging.id, [&](const std::vector<Document>& entries) {
    std::vector<std::string> faults;
    changed +=
        edit_documents(env, planned(entries, "document"),
                       {.kind = std::string(revised::kTagged), .key_name = tagging.key_name}, edit, faults);
    for (const std::string& fault : faults) {
      if (++failed <= kMostErrors) errors.emplace_back(fault);
    }
  });
  drop_operation(env, tagging.id);
  return {{"changed", changed}, {"failed", failed}, {"errors", std::move(errors)}};
}

}  // namespace starflow
