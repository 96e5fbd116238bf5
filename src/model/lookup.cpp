#include "model/lookup.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/found_indicators.hpp"
#include "model/map_to.hpp"
#include "model/target.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostKnownLinks = 100'000;

bool is_subdomain(const Indicator& name, const Indicator& parent) {
  return name.type == IndicatorType::domain && parent.type == IndicatorType::domain &&
         name.key.ends_with('.' + parent.key);
}

bool is_flat(const Document& document) { return !is_versioned(document) && !is_camel_case(document); }

}  // namespace

Lookup::Lookup(Context& step) : step_(step) {
  const Document& subject = subject_of(step);
  value_ = is_target(subject) ? parse_indicator(text(subject, "target")) : indicator_of(subject);
  is_spelled_ = value_ && is_target(subject);
}

const Indicator& Lookup::value_among(std::initializer_list<IndicatorType> types) const {
  if (value_ && std::ranges::count(types, value_->type) > 0) return *value_;
  const Document& subject = subject_of(step_);
  throw Failure::permanent(fmt::format(
      "\"{}\" is no valid {}", printable(is_target(subject) ? text(subject, "target") : id_of(subject)),
      join(map_to(types,
                  [](IndicatorType type) {
                    return Indicator{type, {}}.dtype();
                  }),
           " or ")));
}

const std::string& Lookup::id_of_subject() {
  if (subject_id_) return *subject_id_;
  if (!is_spelled_ || !value_) return subject_id_.emplace(id_of(subject_of(step_)));
  const std::string id = value_->id_in(dataset_of(step_.input()));
  // A flat finding would add its fields to the top level of a document of another generation.
  if (is_flat(step_.fetch(id).value_or(Document())))
    return subject_id_.emplace(emit_indicator(*value_, {}, step_));
  step_.relate({std::string(id_of(step_.input())), id, {}, {}});
  return subject_id_.emplace(id);
}

std::string Lookup::id_for(const Indicator* indicator, std::string_view predicate) {
  if (is_subject(indicator)) return id_of_subject();
  if (const auto known = ids_.find(*indicator); known != ids_.end()) return known->second;
  std::string id = emit_indicator(*indicator, predicate, step_);
  if (!id.empty()) ids_.emplace(*indicator, id);
  is_full_ = is_full_ || id.empty();
  return id;
}

void Lookup::link(const Indicator* from, std::string_view predicate, const Indicator* to) {
  const Indicator* const subject = value_ ? &*value_ : nullptr;
  if (from == nullptr) from = subject;
  if (to == nullptr) to = subject;
  if (from == to || (from != nullptr && to != nullptr && *from == *to)) return;
  if (predicate == "has-subdomain" && (from == nullptr || to == nullptr || !is_subdomain(*to, *from)))
    predicate = "related-to";
  const std::string source = id_for(from);
  const bool comes_with_it = is_subject(from) && !is_spelled_ && to != nullptr && !ids_.contains(*to);
  const std::string target = id_for(to, comes_with_it ? predicate : "");
  if (links_.size() >= kMostKnownLinks) links_.clear();
  if (!source.empty() && !target.empty() && links_.emplace(source, predicate, target).second &&
      !comes_with_it)
    step_.relate({source, target, std::string(predicate), {}});
}

void Lookup::emit(Document document, const std::string& key, std::string_view predicate) {
  const std::string source = id_of_subject();
  const std::string id = step_.emit(std::move(document), {key, std::string(is_spelled_ ? "" : predicate)});
  is_full_ = is_full_ || id.empty();
  if (is_spelled_ && !source.empty() && !id.empty()) step_.relate({source, id, std::string(predicate), {}});
}

void Lookup::set_fields(Document fields, const Indicator* of) {
  const std::string id = fields.empty() ? "" : id_for(of);
  if (id.empty()) return;
  const Document& subject = subject_of(step_);
  const bool is_at_hand = id == id_of(subject);
  // The schemas of the other generations leave no place among a document's own fields.
  if (!is_flat(is_at_hand ? subject : step_.fetch(id).value_or(Document())))
    fields = Document{{"extensions", fields}};
  fields["_id"] = id;
  step_.update(std::move(fields));
}

}  // namespace starflow
