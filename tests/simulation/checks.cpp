#include "simulation/checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/relation.hpp"
#include "pipeline/records/origin.hpp"
#include "pipeline/records/step.hpp"
#include "ports/records.hpp"

namespace starflow::sim {
namespace {

constexpr std::size_t kEverything = 1'000'000;

std::string content_of(const Document& document) { return content_hash(document).append(id_of(document)); }

bool is_in_trace_of(const Run& run, const Root& root) {
  return run.step.starts_with(step_id_in(trace_id_for(root.id), ""));
}

}  // namespace

bool is_crash_letter(const Record& letter) {
  return string_at(letter.body, "message").find("the process died") != std::string_view::npos;
}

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

void Checks::at_rest(const Retracted* retracted) {
  for (auto& record : all_of(Table::steps)) {
    const Step step = Step::from_record(std::move(record));
    if (!step.is_open() && !step.following) continue;
    world_.violate(fmt::format("stuck: {} on {} in trace {} is {}, and nothing will take it up", step.actor,
                               step.input_id, step.lineage.trace_id, state_name(step.state)));
  }
  const auto documents = all_of(Table::documents);
  retracted == nullptr ? compare_graph(stored_facts(documents))
                       : retracted->compare(stored_facts(documents), world_);
  // A field that is reverted is not announced.
  check_announced(documents, retracted == nullptr);
  check_origins(documents);
  check_rolls(documents);
  if (!all_of(Table::intents).empty()) world_.violate("stuck: an intent is left");
}

void Checks::enriched_anew(const std::vector<Run>& runs_since) {
  const Expansion expansion = expand(workload_, workload_.doomed_root());
  const Facts stored = stored_facts(all_of(Table::documents));
  for (const auto& fact : expansion.facts) {
    if (!stored.contains(fact)) world_.violate("lost after a delete: " + fact);
  }
  for (const auto& walk : expansion.walks) {
    const auto is_it = [&](const Run& run) { return run.actor == walk.first && run.input == walk.second; };
    if (walk.second == doomed_ && std::ranges::none_of(runs_since, is_it))
      world_.violate(
          fmt::format("passed by: {} did not run on {} when it was posted anew", walk.first, doomed_));
  }
}

// An end must last, and must come after all that the trace would have found alone.
void Checks::observed(const Root& root, const TraceStatus& status, std::int64_t acts) {
  const std::string& id = status.trace.id;
  if (id.empty() || world_.acts_on(id) != acts) return;
  if (const auto end = ends_.find(id); end != ends_.end() && end->second.second == acts) {
    if (status.state != end->second.first)
      world_.violate(fmt::format("reopened: trace {} was {}, and is {}", id, state_name(end->second.first),
                                 state_name(status.state)));
    return;
  }
  if (status.state == TraceState::running) return;
  world_.note("observer", "ended", id);
  ends_[id] = {status.state, acts};
  Root now = root;
  now.budgets = budgets_in(status.trace.raised, status.trace.budgets);
  now.cancelled = status.trace.cancelled;
  const auto letters = all_of(Table::dead_letters);
  if (!now.is_unhindered() || std::ranges::any_of(letters, is_crash_letter) || replaying) return;
  const Facts stored = stored_facts(all_of(Table::documents));
  for (const auto& fact : expand(workload_, now, {doomed_}).facts) {
    if (!stored.contains(fact))
      world_.violate(
          fmt::format("ended early: trace {} is {} before: {}", id, state_name(status.state), fact));
    if (fact.find(" failed on ") != std::string::npos && status.state != TraceState::failed)
      world_.violate(fmt::format("wrong end: trace {} is {}, though {}", id, state_name(status.state), fact));
  }
}

// The relation from an input is made with each output, so it tells which origins there must be.
void Checks::check_origins(const std::vector<Record>& documents) {
  const Settings settings;
  const Registry actors;
  Monitor monitor;
  const Env env{world_.store, outside_, world_.clock, settings, actors, monitor};
  for (const auto& [id, rev, body] : documents) {
    const auto output = is_relation(body)
                            ? get_one(world_.store, Table::documents, std::string(targets_of(body).front()))
                            : std::nullopt;
    if (!output || output->id == doomed_) continue;
    if (std::ranges::count(load_origins(env, output->body, kEverything), source_of(body), &Origin::anchor) ==
        0)
      world_.violate(fmt::format("no origin: {} does not rest on {}", output->id, source_of(body)));
  }
}

Facts Checks::stored_facts(const std::vector<Record>& documents) {
  for (const auto& target : hear("remote"))
    handed_off_.insert(fmt::format("{} is handed off", id_of(target)));
  Facts facts = handed_off_;
  std::map<std::string_view, std::string> names{{doomed_, doomed_}};
  for (const auto& [id, rev, body] : documents)
    names[id] = dtype_of(body) == "roll" ? fmt::format("roll of {}", text(body, "of")) : id;
  for (const auto& [id, rev, body] : documents) {
    facts.insert(is_relation(body) ? names[source_of(body)] + " -> " + names[targets_of(body).front()]
                                   : names[id]);
    if (dtype_of(body) == "node" && !body.contains("n")) facts.insert(id + " is a stub");
    if (flag_at(body, "marked")) facts.insert(id + " is marked");
    for (const auto& patch : object_at(body, "patches")) facts.emplace(patch.key());
  }
  for (const auto& letter : all_of(Table::dead_letters)) {
    if (string_at(letter.body, "reason") == "deleted" &&
        id_of(parse_object(string_at(letter.body, "body"))) == doomed_)
      continue;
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
  // An update is a change only to the first that makes it, and a request does not share that one's step.
  const bool audited = std::ranges::all_of(workload_.roots, &Root::is_unhindered) ||
                       std::ranges::none_of(workload_.roots, &Root::is_request);
  auto roots = workload_.roots;
  if (!doomed_.empty()) roots.push_back(workload_.doomed_root());
  for (const Root& root : roots) {
    Expansion whole = expand(workload_, root);
    possible.merge(whole.facts);
    possible.merge(whole.audits);
    if (root.id == doomed_) continue;
    Expansion sure = expand(workload_, root, {doomed_});
    if (root.kind != Root::Kind::transient) certain.insert(root.id);
    if (root.is_unhindered()) certain.merge(sure.facts);
    if (root.is_unhindered() && audited) certain.merge(sure.audits);
  }
  for (const auto& fact : certain) {
    if (!stored.contains(fact)) world_.violate("lost: " + fact);
  }
  for (const auto& fact : stored) {
    if (!possible.contains(fact)) world_.violate("not in the expansion: " + fact);
  }
}

void Checks::check_announced(const std::vector<Record>& documents, bool with_updates) {
  for (const auto& document : hear("new")) {
    announced_.emplace(id_of(document));
    announced_contents_.insert(content_of(document));
  }
  for (const auto& document : hear("updated")) announced_contents_.insert(content_of(document));
  for (const auto& [id, rev, body] : documents) {
    if (!announced_.contains(id)) {
      world_.violate("not announced: " + id);
    } else if (with_updates && !announced_contents_.contains(content_of(body))) {
      world_.violate("update not announced: " + id);
    }
  }
}

// However often an actor ran for a step, the store holds one of its answers.
void Checks::check_rolls(const std::vector<Record>& documents) {
  std::set<std::pair<std::string_view, std::string_view>> steps;
  for (const auto& [id, rev, body] : documents) {
    const Document& lineage = lineage_in(body);
    if (dtype_of(body) == "roll" && string_at(lineage, "parent_id") != doomed_ &&
        !steps.emplace(string_at(lineage, "trace_id"), string_at(lineage, "parent_id")).second)
      world_.violate(fmt::format("two answers of one step: {}", text(body, "of")));
  }
}

void Checks::ran_once(const std::vector<Run>& runs) {
  std::map<std::string, std::int64_t> counts;
  for (const Run& run : runs) {
    const auto trace = get_one(world_.store, Table::traces, run.step.substr(0, run.step.find('-')));
    const std::string claim_id = Step{.id = run.step}.claim_id();
    if (++counts[trace && Trace::from_record(*trace).is_request() ? run.step : claim_id] >
        1 + world_.runs_wasted(claim_id))
      world_.violate(fmt::format("ran twice: {} on {}", run.actor, run.input));
  }
}

void Checks::requests_ran(const std::vector<Run>& runs) {
  for (const Root& root : workload_.roots) {
    if (root.kind != Root::Kind::target) continue;
    auto walks = expand(workload_, root, {doomed_}).walks;
    for (const Run& run : runs) {
      if (is_in_trace_of(run, root)) walks.erase({run.actor, run.input});
    }
    for (const auto& [actor, input] : walks)
      world_.violate(fmt::format("passed by: the target {} did not run {} on {}", root.id, actor, input));
  }
}

}  // namespace starflow::sim
