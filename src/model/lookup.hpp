// For actors that look a value up, and say what they have learned about it.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "model/indicator.hpp"
#include "starflow/actor.hpp"

namespace starflow {

/// What a step is about: the stored document that a target names, or else the input.
inline const Document& subject_of(const Context& step) {
  return step.document() != nullptr ? *step.document() : step.input();
}

/// One step's findings. They hang from the subject's own document, also if a target only spells the value.
/// What is said twice is one output.
class Lookup {
 public:
  explicit Lookup(Context& step);

  Context& step() const { return step_; }
  /// Nothing if the subject is no indicator.
  const std::optional<Indicator>& value() const { return value_; }
  /// Throws a permanent Failure unless it is of one of these types.
  const Indicator& value_among(std::initializer_list<IndicatorType> types) const;

  /// A null end is the subject. "has-subdomain" becomes "related-to" where it would not be true.
  void link(const Indicator* from, std::string_view predicate, const Indicator* to);
  void emit(Document document, const std::string& key, std::string_view predicate);
  /// In the subject's document, or in that of `of`: at its top level, or else where its generation has room.
  void set_fields(Document fields, const Indicator* of = nullptr);
  /// Whether it has passed max_fanout.
  bool is_full() const { return is_full_; }

 private:
  bool is_subject(const Indicator* indicator) const { return indicator == nullptr || *indicator == value_; }
  const std::string& id_of_subject();
  /// Emits it if it is new to the step. Empty if it is past max_fanout.
  std::string id_for(const Indicator* indicator, std::string_view predicate = {});

  Context& step_;
  std::optional<Indicator> value_;
  /// The subject is a target's text, so what is emitted would hang from the target.
  bool is_spelled_ = false;
  bool is_full_ = false;
  std::optional<std::string> subject_id_;
  std::map<Indicator, std::string> ids_;
  std::set<std::tuple<std::string, std::string, std::string>> links_;
};

}  // namespace starflow
