#include "model/lineage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

// So that counting on from any accepted value cannot overflow.
constexpr std::int64_t kLargestCount = std::int64_t{1} << 53;

bool is_count_key(std::string_view key) {
  return key == "depth" || key == "hop" ||
         std::ranges::any_of(kBudgetFields, [&](const BudgetField& budget) { return budget.name == key; });
}

// What the member must be, if it is not that.
std::string_view unmet_type(const Document& lineage, std::string_view key, const json::value& value) {
  if (is_count_key(key)) {
    const std::int64_t count = integer_at(lineage, key, -1);
    return count >= 0 && count <= kLargestCount ? "" : "a whole number, not negative";
  }
  if (key.ends_with("_hash") || key == "trace_id" || key == "root_id" || key == "parent_id" ||
      key == "branch") {
    return value.is_string() && value.get_string().size() <= kMaxIdBytes ? ""
                                                                         : "a string of at most 512 bytes";
  }
  if (key == "actor_path") {
    return value.is_array() && std::ranges::all_of(value.get_array(), &json::value::is_string)
               ? ""
               : "an array of strings";
  }
  return key == "scope" && !value.is_object() ? "an object" : "";
}

}  // namespace

Budgets budgets_in(const Document& object, Budgets base) {
  for (const auto& [name, member] : kBudgetFields) base.*member = integer_at(object, name, base.*member);
  return base;
}

Document to_object(const Budgets& budgets) {
  Document object;
  for (const auto& [name, member] : kBudgetFields) object[name] = budgets.*member;
  return object;
}

Lineage Lineage::after_update(std::string_view actor, std::string_view input_id) const {
  Lineage next = *this;
  next.parent_id = input_id;
  next.actor_path.emplace_back(actor);
  ++next.hop;
  return next;
}

Lineage Lineage::after_emit(std::string_view actor, std::string_view input_id) const {
  Lineage next = after_update(actor, input_id);
  ++next.depth;
  return next;
}

void Lineage::confine_to(const Bounds& bounds) {
  for (const auto& [name, member] : kBudgetFields)
    budgets.*member = std::min(budgets.*member, bounds.budgets.*member);
  scope = bounds.scope.narrowed_by(scope);
}

Document Lineage::to_json(const json::storage_ptr& storage) const {
  Document object(12, storage);
  object.emplace("trace_id", trace_id);
  object.emplace("root_id", root_id);
  if (!parent_id.empty()) object.emplace("parent_id", parent_id);
  object.emplace("actor_path", json::array(actor_path.begin(), actor_path.end(), storage));
  object.emplace("depth", depth);
  object.emplace("hop", hop);
  object.emplace("max_depth", budgets.max_depth);
  object.emplace("max_hops", budgets.max_hops);
  if (budgets.max_documents != Budgets{}.max_documents)
    object.emplace("max_documents", budgets.max_documents);
  if (budgets.max_fanout != Budgets{}.max_fanout) object.emplace("max_fanout", budgets.max_fanout);
  if (!scope.empty()) object.emplace("scope", scope.to_json());
  if (!branch.empty()) object.emplace("branch", branch);
  return object;
}

Lineage Lineage::from_json(const Document& object, const Budgets& base) {
  Lineage lineage{.trace_id = std::string(string_at(object, "trace_id")),
                  .root_id = std::string(string_at(object, "root_id")),
                  .parent_id = std::string(string_at(object, "parent_id")),
                  .depth = integer_at(object, "depth"),
                  .budgets = budgets_in(object, base),
                  .scope = Scope::from_json(object_at(object, "scope")),
                  .branch = std::string(string_at(object, "branch"))};
  lineage.hop = integer_at(object, "hop", lineage.depth + 1);
  if (const auto& path = array_at(object, "actor_path"); !path.empty()) {
    lineage.actor_path.clear();
    lineage.actor_path.reserve(path.size() + 1);
    for (const auto& actor : path) {
      if (actor.is_string()) lineage.actor_path.emplace_back(actor.get_string());
    }
  }
  return lineage;
}

const Document& lineage_in(const Document& document) {
  return object_at(object_at(document, "extensions"), kLineageKey);
}

void set_lineage(Document& document, Document lineage) {
  json::value& extensions = document["extensions"];
  if (!extensions.is_object()) extensions.emplace_object();
  extensions.get_object()[kLineageKey] = std::move(lineage);
}

void check_lineage(const Document& lineage) {
  for (const auto& member : lineage) {
    if (member.value().is_null()) continue;
    if (const auto type = unmet_type(lineage, member.key(), member.value()); !type.empty()) {
      throw Invalid(
          fmt::format("extensions.star_server.{} must be {}", std::string_view(member.key()), type));
    }
  }
  Scope::from_json(object_at(lineage, "scope"));
}

void check_lineage_in(const Document& document) {
  const auto* extensions = document.if_contains("extensions");
  if (extensions == nullptr || extensions->is_null()) return;
  if (!extensions->is_object())
    throw Invalid(fmt::format("extensions must be an object, not {}", kind_name(*extensions)));
  const auto* lineage = extensions->get_object().if_contains(kLineageKey);
  if (lineage == nullptr || lineage->is_null()) return;
  if (!lineage->is_object())
    throw Invalid(fmt::format("extensions.star_server must be an object, not {}", kind_name(*lineage)));
  check_lineage(lineage->get_object());
}

Lineage arrival_lineage(const Document& document, const Document& sent, const Bounds& bounds,
                        std::string_view occasion) {
  Lineage lineage = Lineage::from_json(sent, bounds.budgets);
  if (lineage.root_id.empty()) lineage.root_id = id_of(document);
  if (lineage.trace_id.empty())
    lineage.trace_id = trace_id_for(lineage.root_id, lineage.is_root() ? occasion : "");
  lineage.confine_to(bounds);
  return lineage;
}

}  // namespace starflow
