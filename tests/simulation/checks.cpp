#include "simulation/checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/envelope.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/relation.hpp"
#include "pipeline/step.hpp"
#include "pipeline/wire.hpp"

namespace starflow::sim {
namespace {

constexpr std::size_t kEverything = 1'000'000;

std::string content_of(const Document& document) { return content_hash(document).append(id_of(document)); }

bool is_in_trace_of(const Run& run, const Root& root) {
  return run.step.starts_with(step_id_in(trace_id_for(root.id), ""));
}

}  // namespace

Checks::Checks(World& world, const Workload& workload)
    : world_(world), workload_(workload), outside_(world.broker) {
  const std::string exchange(kDocumentsExchange);
  outside_.declare({"new", exchange, {"documents.new.#"}, kEverything});
  outside_.declare({"updated", exchange, {"documents.updated.#"}, kEverything});
  outside_.declare({"remote", exchange, {target_key("remote")}, kEverything});
}

std::vector<Record> Checks::all_of(Table table) {
  return world_.store.list({.table = table, .limit = kEverything}).records;
}

std::vector<Document> Checks::hear(const std::string& queue) {
  std::vector<Document> heard;
  for (const auto& delivery : outside_.receive(queue, kEverything, {})) {
    // What producers send passes here too, and has no revision.
    if (Document body = parse_object(delivery.message.body); body.contains("_rev"))
      heard.push_back(std::move(body));
  }
  return heard;
}

void Checks::at_rest() {
  for (auto& record : all_of(Table::steps)) {
    const Step step = Step::from_record(std::move(record));
    if (!step.is_open() && !step.following) continue;
    world_.violate(fmt::format("stuck: {} on {} in trace {} is {}, and nothing will take it up", step.actor,
                               step.input_id, step.lineage.trace_id, state_name(step.state)));
  }
  const auto documents = all_of(Table::documents);
  compare_graph(stored_facts(documents));
  check_announced(documents);
  check_rolls(documents);
}

Facts Checks::stored_facts(const std::vector<Record>& documents) {
  for (const auto& target : hear("remote"))
    handed_off_.insert(fmt::format("{} is handed off", id_of(target)));
  Facts facts = handed_off_;
  std::map<std::string_view, std::string> names;
  for (const auto& [id, rev, body] : documents)
    names[id] = dtype_of(body) == "roll" ? fmt::format("roll of {}", text(body, "of")) : id;
  for (const auto& [id, rev, body] : documents) {
    facts.insert(is_relation(body) ? names[source_of(body)] + " -> " + names[target_of(body)] : names[id]);
    if (flag_at(body, "marked")) facts.insert(id + " is marked");
    for (const auto& patch : object_at(body, "patches")) facts.emplace(patch.key());
  }
  for (const auto& letter : all_of(Table::dead_letters)) {
    const std::string_view message = string_at(letter.body, "message");
    const std::string_view actor = string_at(letter.body, "actor");
    facts.insert(
        message.ends_with("broken")
            ? fmt::format("{} failed on {}", actor, id_of(parse_object(string_at(letter.body, "body"))))
            : fmt::format("a dead letter: {}", message));
  }
  return facts;
}

void Checks::compare_graph(const Facts& stored) {
  Facts certain;
  for (int patch = 0; patch < workload_.patches; ++patch)
    certain.insert({"patched", fmt::format("patch{}", patch)});
  Facts possible = certain;
  const bool exact = std::ranges::all_of(workload_.roots, &Root::is_unhindered);
  for (const Root& root : workload_.roots) {
    Expansion expansion = expand(workload_, root);
    if (root.kind != Root::Kind::transient) certain.insert(root.id);
    if (root.is_unhindered()) certain.insert(expansion.facts.begin(), expansion.facts.end());
    if (exact) certain.insert(expansion.audits.begin(), expansion.audits.end());
    possible.merge(expansion.facts);
    possible.merge(expansion.audits);
  }
  for (const auto& fact : certain) {
    if (!stored.contains(fact)) world_.violate("lost: " + fact);
  }
  for (const auto& fact : stored) {
    if (!possible.contains(fact)) world_.violate("not in the expansion: " + fact);
  }
}

void Checks::check_announced(const std::vector<Record>& documents) {
  for (const auto& document : hear("new")) {
    announced_.emplace(id_of(document));
    announced_contents_.insert(content_of(document));
  }
  for (const auto& document : hear("updated")) announced_contents_.insert(content_of(document));
  for (const auto& [id, rev, body] : documents) {
    if (!announced_.contains(id)) {
      world_.violate("not announced: " + id);
    } else if (!announced_contents_.contains(content_of(body))) {
      world_.violate("update not announced: " + id);
    }
  }
}

// However often an actor ran for a step, the store holds one of its answers.
void Checks::check_rolls(const std::vector<Record>& documents) {
  std::set<std::pair<std::string_view, std::string_view>> steps;
  for (const auto& [id, rev, body] : documents) {
    const Document& lineage = lineage_in(body);
    if (dtype_of(body) == "roll" &&
        !steps.emplace(string_at(lineage, "trace_id"), string_at(lineage, "parent_id")).second)
      world_.violate(fmt::format("two answers of one step: {}", text(body, "of")));
  }
}

void Checks::ran_once(const std::vector<Run>& runs) {
  std::set<std::string> seen;
  for (const Run& run : runs) {
    const bool shares = std::ranges::any_of(
        workload_.roots, [&](const Root& root) { return !root.is_request() && is_in_trace_of(run, root); });
    if (!seen.insert(shares ? Step{.id = run.step}.claim_id() : run.step).second)
      world_.violate(fmt::format("ran twice: {} on {}", run.actor, run.input));
  }
}

void Checks::requests_ran(const std::vector<Run>& runs) {
  for (const Root& root : workload_.roots) {
    if (root.kind != Root::Kind::target) continue;
    auto walks = expand(workload_, root).walks;
    for (const Run& run : runs) {
      if (is_in_trace_of(run, root)) walks.erase({run.actor, run.input});
    }
    for (const auto& [actor, input] : walks)
      world_.violate(fmt::format("passed by: the target {} did not run {} on {}", root.id, actor, input));
  }
}

}  // namespace starflow::sim
