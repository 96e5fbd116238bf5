#include "service/import_report.hpp"

#include "model/hash.hpp"
#include "model/ids.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostImportErrors = 1000;
// The file chooses the names.
constexpr std::size_t kMostSkippedTypes = 500;

}  // namespace

void ImportReport::found(const Indicator& indicator, const Document& details) {
  if (!seen_.insert(sha256_number(std::string(indicator.dtype()).append(1, ':').append(indicator.key)))) {
    ++repeats_;
    return;
  }
  ++found_[std::string(indicator.dtype())];
  next_.found(indicator, details);
}

void ImportReport::related(const Indicator& source, std::string_view predicate, const Indicator& target,
                           const Document& details) {
  if (!seen_.insert(sha256_number(relation_id({}, source.id_in({}), predicate, target.id_in({}))))) return;
  ++relations_;
  next_.related(source, predicate, target, details);
}

void ImportReport::skipped(std::string_view type) {
  ++skipped_[std::string(skipped_.size() < kMostSkippedTypes || skipped_.contains(type) ? type
                                                                                        : "(other types)")];
  next_.skipped(type);
}

void ImportReport::rejected(std::size_t line, std::string_view why) {
  if (++rejected_; errors_.size() < kMostImportErrors)
    errors_.emplace_back(Document{{"line", line}, {"msg", why}});
  next_.rejected(line, why);
}

Document ImportReport::to_json() const {
  return {{"found", to_object(found_)},     {"repeats", repeats_},   {"relations", relations_},
          {"skipped", to_object(skipped_)}, {"rejected", rejected_}, {"errors", errors_}};
}

Document to_object(const Counts& counts) {
  Document object;
  for (const auto& [name, count] : counts) object[name] = count;
  return object;
}

}  // namespace starflow
