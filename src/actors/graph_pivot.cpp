#include "actors/graph_pivot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "actors/shared_state.hpp"
#include "model/actor_options.hpp"
#include "model/envelope.hpp"
#include "model/json.hpp"
#include "model/lookup.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

struct PivotRule {
  std::string predicate;
  std::string end;
  std::string field;
  std::string actor;
};

PivotRule read_pivot_rule(const ActorOptions& entry) {
  entry.allow_only({"predicate", "end", "field", "actor"});
  PivotRule rule{entry.word("predicate"), entry.word("end"), entry.word("field"), entry.word("actor")};
  if (rule.end != "source" && rule.end != "target") entry.refuse("end", R"("source" or "target")");
  if (!is_name(rule.actor)) entry.refuse("actor", "1 to 64 letters, digits, _ or -");
  return rule;
}

// A string, or each of a list of them.
std::vector<std::string> pivot_values(const Document& document, std::string_view name) {
  const auto* found = field(document, name);
  if (found == nullptr) return {};
  std::vector<std::string> values;
  for (const auto& value : found->is_array() ? found->get_array() : json::array(1, *found)) {
    if (value.is_string() && !value.get_string().empty()) values.emplace_back(value.get_string());
  }
  return values;
}

class PivotRules {
 public:
  explicit PivotRules(const Document& values) {
    const ActorOptions options(values, "graph-pivot");
    options.allow_only({"rules"});
    const json::array& entries = array_at(values, "rules");
    if (entries.empty() || !std::ranges::all_of(entries, &json::value::is_object))
      options.refuse("rules", "a list of one or more rules, each a table of predicate, end, field and actor");
    for (const auto& entry : entries) {
      rules_.push_back(
          read_pivot_rule({entry.get_object(), fmt::format("graph-pivot's rule {}", rules_.size() + 1)}));
    }
  }

  bool cover(const Document& relation) const {
    return std::ranges::count(rules_, predicate_of(relation), &PivotRule::predicate) > 0;
  }

  void apply(Context& step) const {
    const Document& relation = subject_of(step);
    if (!is_relation(relation)) throw Failure::permanent("the input is not a relation, nor the id of one");
    std::set<std::pair<std::string, std::string>> made;
    for (const auto& rule : rules_) {
      if (rule.predicate != predicate_of(relation)) continue;
      auto ids = rule.end == "source" ? std::vector{source_of(relation)} : targets_of(relation);
      if (ids.empty()) ids.emplace_back();
      for (const std::string_view id : ids) {
        const auto end = could_be_id(id) ? step.fetch(id) : std::nullopt;
        const auto values = end ? pivot_values(*end, rule.field) : std::vector<std::string>();
        if (values.empty()) {
          step.event("no-pivot",
                     json::string(fmt::format("the {} \"{}\" {}", rule.end, printable(id),
                                              end ? "has no text in " + rule.field : "is not stored")));
        }
        for (const auto& value : values) {
          if (made.emplace(rule.actor, value).second) step.target({{"actor", rule.actor}, {"target", value}});
        }
      }
    }
  }

 private:
  std::vector<PivotRule> rules_;
};

}  // namespace

ActorDefinition graph_pivot() {
  const auto shared = std::make_shared<SharedState<const PivotRules>>();
  const auto create = [shared](const Document& options) {
    return from_function([rules = shared->for_options(options)](Context& step) { rules->apply(step); })(
        options);
  };
  // Every output comes with a relation, and a step for each would double the work of a trace.
  const auto where = [shared](const Document& relation) {
    const auto rules = shared->latest();
    return !rules || rules->cover(relation);
  };
  return {.name = "graph-pivot", .create = create, .on = {"new.relation"}, .where = where, .enabled = false};
}

}  // namespace starflow
