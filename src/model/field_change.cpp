#include "model/field_change.hpp"

#include <span>

#include "model/annotation.hpp"
#include "model/fields.hpp"
#include "model/lineage.hpp"
#include "model/merge.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

// Each change repeats its path.
constexpr std::size_t kMostMembersApart = 200;
constexpr std::size_t kLongestPathApart = 200;

class Comparison {
 public:
  Comparison(const Document& before, const Document& after) : whole_(after) { compare(before, after, 0); }

  std::vector<FieldChange> changes;

 private:
  void compare(const Document& before, const Document& after, std::size_t length) {
    for (const auto& member : after)
      compare(member.key(), before.if_contains(member.key()), &member.value(), length);
    for (const auto& member : before) {
      if (!after.contains(member.key())) compare(member.key(), &member.value(), nullptr, length);
    }
  }

  void compare(std::string_view key, const json::value* before, const json::value* after,
               std::size_t length) {
    if (path_.empty() ? is_bookkeeping(whole_, key)
                      : path_.size() == 1 && path_[0] == "extensions" && key == kLineageKey)
      return;
    if (before != nullptr && after != nullptr && same_value(*before, *after)) return;
    const auto can_split = [](const json::value* value) {
      return value == nullptr || (value->is_object() && value->get_object().size() <= kMostMembersApart);
    };
    const auto copy = [](const json::value* value) {
      return value == nullptr ? FieldValue() : FieldValue(*value);
    };
    path_.emplace_back(key);
    if (can_split(before) && can_split(after) && length + key.size() < kLongestPathApart) {
      compare(before == nullptr ? none_ : before->get_object(),
              after == nullptr ? none_ : after->get_object(), length + key.size() + 1);
    } else {
      changes.push_back({path_, copy(before), copy(after)});
    }
    path_.pop_back();
  }

  const Document& whole_;
  const Document none_;
  FieldPath path_;
};

Document with_values(Document entry, const FieldChange& change) {
  if (change.before) entry["old"] = *change.before;
  if (change.after) entry["new"] = *change.after;
  return entry;
}

bool set_below(Document& object, std::span<const std::string> path, const FieldValue& value) {
  const std::string& key = path.front();
  if (path.size() == 1) return value ? void(object[key] = *value) : void(object.stable_erase(key)), true;
  Document* inner = object.emplace(key, Document()).first->value().if_object();
  if (inner == nullptr || !set_below(*inner, path.subspan(1), value)) return false;
  if (inner->empty()) object.stable_erase(key);
  return true;
}

}  // namespace

Document FieldChange::describe() const {
  const bool is_annotation = path.size() == 3 && path[0] == "extensions" && path[1] == kAnnotationKey;
  return with_values({{"field", is_annotation ? path.back() : join(path, ".")}}, *this);
}

Document FieldChange::to_json() const {
  FieldWriter out;
  out("path", path);
  return with_values(std::move(out.body), *this);
}

FieldChange FieldChange::from_json(const Document& stored) {
  FieldChange change{.before = value_at(stored, {"old"}), .after = value_at(stored, {"new"})};
  FieldReader{stored}("path", change.path);
  return change;
}

std::vector<FieldChange> changes_between(const Document& before, const Document& after) {
  return Comparison(before, after).changes;
}

FieldValue value_at(const Document& document, const FieldPath& path) {
  const Document* object = &document;
  for (const std::string& key : std::span(path).first(path.size() - 1)) object = &object_at(*object, key);
  const auto* value = object->if_contains(path.back());
  return value == nullptr ? FieldValue() : FieldValue(*value);
}

bool same_field(const FieldValue& left, const FieldValue& right) {
  return left && right ? same_value(*left, *right) : left.has_value() == right.has_value();
}

bool set_field(Document& document, const FieldPath& path, const FieldValue& value) {
  return set_below(document, path, value);
}

}  // namespace starflow
