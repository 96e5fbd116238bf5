#include "formats/export_indicators.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/fields.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "model/tlp.hpp"

namespace starflow {
namespace {

constexpr auto kAnnotationFields = [](auto& field, auto& annotation) {
  field("tags", annotation.tags);
  field("note", annotation.note);
};

void raise_level(TemporaryMap& levels, std::string_view key, std::string_view level) {
  if (!level.empty()) levels.set(key, stricter_tlp(level, levels.get(key)));
}

}  // namespace

ExportPass IndicatorWalk::pass(const std::shared_ptr<IndicatorWalk>& walk, Visit visit) {
  const auto take = [walk, visit = std::move(visit)](const Document& document, std::string& out) {
    const auto indicators = indicators_of(document);
    for (const Indicator& indicator : indicators) {
      if (walk->written_.insert(indicator.key)) visit(indicator, document, out);
    }
    if (indicators.empty() && !is_relation(document)) ++walk->left_out_;
  };
  return {walk->request_.filter, take, [walk](std::string& /*out*/) {
            if (walk->left_out_ > 0)
              walk->request_.remark(
                  fmt::format("documents that are no indicators, and are left out: {}", walk->left_out_));
          }};
}

std::vector<ExportPass> IndicatorWalk::marking_passes(const std::shared_ptr<IndicatorWalk>& walk) {
  const auto learn_level = [walk](const Document& relation, std::string& /*out*/) {
    if (predicate_of(relation) != "extracted-from") return;
    for (const std::string_view id : targets_of(relation))
      raise_level(walk->levels_of_ids_, id, tlp_level(string_at(relation, "tlp")));
  };
  const auto learn_value = [walk](const Document& document, std::string& /*out*/) {
    const auto indicator = indicator_of(document);
    if (!indicator) return;
    walk->values_of_ids_.set(id_of(document),
                             static_cast<char>('0' + static_cast<int>(indicator->type)) + indicator->key);
    raise_level(walk->levels_of_values_, indicator->key, walk->levels_of_ids_.get(id_of(document)));
    Annotation own = Annotation::of(document);
    if (own.tags.empty() && own.note.empty()) return;
    for (const Indicator& each : indicators_of(document)) {
      Annotation all = walk->annotation_of(each);
      all.tags.insert(own.tags.begin(), own.tags.end());
      if (all.note.empty()) all.note = own.note;
      walk->annotations_.set(each.key, to_json(write_fields(all, kAnnotationFields)));
    }
  };
  // A marking holds whatever the filter says of the import that gave it.
  return {{{.dataset = walk->request_.filter.dataset, .dtypes = {"relation"}},
           learn_level,
           nullptr,
           {},
           /*of_any_date=*/true},
          {walk->request_.filter, learn_value}};
}

Annotation IndicatorWalk::annotation_of(const Indicator& indicator) {
  const std::string kept = annotations_.get(indicator.key);
  return kept.empty() ? Annotation() : read_fields(parse_object(kept), Annotation(), kAnnotationFields);
}

std::optional<Indicator> IndicatorWalk::value_of(std::string_view id) {
  const std::string kept = values_of_ids_.get(id);
  if (kept.empty()) return std::nullopt;
  return Indicator{static_cast<IndicatorType>(kept.front() - '0'), kept.substr(1)};
}

std::vector<ExportPass> list_passes(const ExportRequest& request) {
  const auto write = [defang = request.defang](const Indicator& indicator, const Document& /*document*/,
                                               std::string& out) {
    out.append(defang ? defanged(indicator) : indicator.key) += '\n';
  };
  return {IndicatorWalk::pass(std::make_shared<IndicatorWalk>(request), write)};
}

}  // namespace starflow
