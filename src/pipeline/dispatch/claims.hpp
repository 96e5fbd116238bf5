// Once only, across traces. A claim says which trace does one piece of work: one actor on one input. It
// counts only while that trace's step has not given the work up, so nobody has to release it.
#pragma once

#include <vector>

#include "pipeline/records/step.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow {

struct Claim {
  std::string id;
  /// Empty if there is none.
  std::string rev;
  std::string owner;
  std::string life;

  /// The lease: who runs the owner's step in this turn, and the presence on the bus that shows that it lives.
  std::string runner;
  std::string presence;
  std::int64_t turn = 0;
  /// How many runners have died in this turn, and whether the present one runs nothing else.
  std::int64_t crashes = 0;
  bool alone = false;

  Record to_record() const;
};
/// One for each id.
std::vector<Claim> load_claims(const Env& env, const std::vector<std::string>& ids);

/// A request runs whatever others have run. Where the claim is another's, its lease is on one of its own.
std::string private_claim_id(const Step& step);

/// What a trace asks of work that others have done.
struct Demands {
  std::int64_t max_fanout = 0;
  Millis asked_at = 0;
  /// Nothing will do that had ended by then.
  bool insists = false;
  /// For the question of what a trace has reached, to which it does not matter what was taken back since.
  bool is_of_the_past = false;

  static Demands of(const Step& step, const Trace& trace) {
    return {trace.budgets_for(step.lineage).max_fanout, trace.asked_at(), step.insists};
  }
};

/// Who does a piece of work.
struct Ownership {
  std::string claim_id;
  /// Whose step to look at before the claim. The trace that stores a document opens its steps with no claim,
  /// which is then made together with the lease.
  std::string likely_owner;
  bool insists = false;

  // The answers. The claim and its owner's step are read only if the likely step does not do the work.
  std::unique_ptr<Step> likely;
  Claim claim;
  std::unique_ptr<Step> claimant;

  /// The step that has done the work, is doing it or has failed at it. Null if it is left to whoever wants
  /// it. A step has not done it if it was taken back, has expired, or was cut at less than `max_fanout`.
  const Step* doer(const Demands& demands = {}) const;
  /// Whether there is one for any trace.
  bool has_lasting_doer() const { return doer({INT64_MAX, INT64_MAX, insists}) != nullptr; }
};
void find_owners(const Env& env, std::span<Ownership> works);

/// Makes an open step shared.
void share(Step& step, const std::string& owner);

}  // namespace starflow
