#include "pipeline/claims.hpp"

#include "model/json.hpp"
#include "pipeline/records.hpp"
#include "pipeline/ticket.hpp"

namespace starflow {
namespace {

constexpr Millis kFirstPoll = 100;
constexpr Millis kLongestPoll = 10'000;

// How far a trace may go from a step.
struct Range {
  Range(const Step& step, const TraceBook& traces) : scope(step.lineage.scope) {
    const Budgets budgets = traces.at(step.lineage.trace_id).budgets_for(step.lineage);
    depth = budgets.max_depth - step.lineage.depth;
    hops = budgets.max_hops - step.lineage.hop;
    fanout = budgets.max_fanout;
  }

  bool within(const Document& claim) const {
    const Scope claimed = Scope::from_json(object_at(claim, "scope"));
    return depth <= integer_at(claim, "depth") && hops <= integer_at(claim, "hops") &&
           fanout <= integer_at(claim, "fanout") && (claimed.empty() || claimed == scope);
  }

  const Scope& scope;
  std::int64_t depth;
  std::int64_t hops;
  std::int64_t fanout;
};

Record claim_for(const Step& step, const TraceBook& traces, std::string rev = {}) {
  const Range range(step, traces);
  Document body{{"owner", step.lineage.trace_id},
                {"depth", range.depth},
                {"hops", range.hops},
                {"fanout", range.fanout}};
  if (!range.scope.empty()) body["scope"] = range.scope.to_json();
  return {step.claim_id(), std::move(rev), std::move(body)};
}

std::string owner_of(const Record& claim) { return std::string(string_at(claim.body, "owner")); }

std::vector<std::optional<Record>> claims_on(const Env& env, std::span<const Step* const> steps) {
  if (steps.empty()) return {};
  std::vector<std::string> ids;
  ids.reserve(steps.size());
  for (const Step* step : steps) ids.push_back(step->claim_id());
  return env.store.get(Table::claims, ids);
}

void count_on(Step& step, std::string owner) {
  step.become(StepState::shared, std::string(step.reason));
  step.owner = std::move(owner);
}

void poll_later(Step& step, Millis now) {
  step.owner.clear();
  step.following = true;
  step.due = now + backoff(kFirstPoll, ++step.attempts, kLongestPoll);
}

// Queues first: any ticket makes a shared step follow, while a mark with no ticket would wait for ever.
void wake(const Env& env, std::vector<Step> steps) {
  std::vector<Step*> woken;
  woken.reserve(steps.size());
  for (auto& step : steps) {
    step.following = true;
    woken.push_back(&step);
  }
  enqueue(env, {woken.begin(), woken.end()});
  save_steps(env, woken);
}

enum class Move { wait, run, borrow, give_up };

Move move_after(const std::optional<Step>& owners, std::int64_t fanout) {
  if (!owners) return Move::run;
  switch (owners->state) {
    case StepState::stopped:
    case StepState::cancelled:
      return Move::run;
    case StepState::done:
      return owners->yield.cut > 0 && owners->yield.fanout < fanout ? Move::run : Move::borrow;
    case StepState::failed:
    case StepState::handed_off:
      return Move::give_up;
    default:
      return Move::wait;
  }
}

}  // namespace

void claim_work(const Env& env, const TraceBook& traces, const std::vector<Step*>& steps) {
  std::vector<Record> claims;
  claims.reserve(steps.size());
  for (const Step* step : steps) claims.push_back(claim_for(*step, traces));
  const auto results = put_records(env.store, Table::claims, claims);

  std::vector<Step*> beaten;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (results[i].stored() || is_request(traces.at(steps[i]->lineage.trace_id).origin)) {
      steps[i]->become(StepState::open);
    } else {
      beaten.push_back(steps[i]);
    }
  }
  const auto held = claims_on(env, beaten);
  for (std::size_t i = 0; i < beaten.size(); ++i) {
    Step& step = *beaten[i];
    const auto& claim = held[i];
    if (!claim || owner_of(*claim) == step.lineage.trace_id) {
      step.become(StepState::open);
      continue;
    }
    step.become(StepState::shared);
    step.owner = owner_of(*claim);
    step.following = !Range(step, traces).within(claim->body);
  }
}

void follow_owners(const Env& env, const TraceBook& traces, const std::vector<Step*>& steps) {
  auto claims = claims_on(env, steps);
  TraceBook owners;
  std::vector<std::string> owners_ids;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    // A claim that has expired is as one whose owner has no step.
    const std::string owner = owner_of(claims[i] ? *claims[i] : claims[i].emplace());
    owners.want(owner);
    owners_ids.push_back(step_id_in(owner, steps[i]->claim_id()));
  }
  owners.load(env);
  const auto owners_steps = load_steps(env, owners_ids);

  std::vector<Record> takeovers;
  std::vector<Step*> takers;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Step& step = *steps[i];
    const Record& claim = *claims[i];  // NOLINT(bugprone-unchecked-optional-access): filled above
    const std::string owner = owner_of(claim);
    const Range range(step, traces);
    if (owner == step.lineage.trace_id) {
      // It took the claim, and could not save that.
      step.become(StepState::open);
      continue;
    }
    if (!owner.empty() && !owners.at(owner).cut_short && range.within(claim.body)) {
      count_on(step, owner);
      continue;
    }
    const auto& theirs = owners_steps[i];
    const Move move = move_after(theirs, range.fanout);
    if (move == Move::give_up) count_on(step, "");
    if (move == Move::wait) poll_later(step, env.clock.now());
    if (move == Move::borrow && theirs) {
      step.become(StepState::ran);
      step.yield = theirs->yield;
    }
    if (move == Move::run) {
      takeovers.push_back(claim_for(step, traces, claim.rev));
      takers.push_back(&step);
    }
  }

  const auto results = put_records(env.store, Table::claims, takeovers);
  for (std::size_t i = 0; i < takers.size(); ++i) {
    if (results[i].stored()) {
      takers[i]->become(StepState::open);
    } else {
      poll_later(*takers[i], env.clock.now());
    }
  }
}

void inherit_claims(const Env& env, const TraceBook& traces, const std::vector<Step*>& steps) {
  const auto claims = claims_on(env, steps);
  std::vector<Record> takeovers;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (const auto& claim = claims[i]) takeovers.push_back(claim_for(*steps[i], traces, claim->rev));
  }
  put_records(env.store, Table::claims, takeovers);
}

void check_owners(const Env& env, const std::vector<const Step*>& steps) {
  TraceBook traces;
  for (const Step* step : steps) {
    traces.want(step->owner);
    traces.want(step->lineage.trace_id);
  }
  traces.load(env);
  std::vector<Step> stranded;
  std::vector<const Step*> raised;
  for (const Step* step : steps) {
    if (traces.at(step->owner).cut_short) {
      stranded.push_back(*step);
    } else if (!traces.at(step->lineage.trace_id).raised.empty()) {
      raised.push_back(step);
    }
  }
  const auto claims = claims_on(env, raised);
  for (std::size_t i = 0; i < raised.size(); ++i) {
    const auto& claim = claims[i];
    if (!claim || !Range(*raised[i], traces).within(claim->body)) stranded.push_back(*raised[i]);
  }
  wake(env, std::move(stranded));
}

void wake_followers(const Env& env, const std::string& owner) {
  modify_trace(env, owner, [](Trace& trace) { trace.cut_short = true; });
  const Query query{.table = Table::steps, .link = link_to_owner(owner), .limit = 1000};
  for_each_page(env.store, query, [&](std::vector<Record>& records) {
    std::vector<Step> followers;
    followers.reserve(records.size());
    for (auto& record : records) followers.push_back(Step::from_record(std::move(record)));
    env.store.transaction([&] { wake(env, followers); });
    return true;
  });
}

}  // namespace starflow
