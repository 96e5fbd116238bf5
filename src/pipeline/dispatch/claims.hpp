// Once only, across traces. A claim says which trace does one piece of work: one actor on one input. It
// counts only while that trace's step has not given the work up, so nobody has to release it.
#pragma once

#include <vector>

#include "pipeline/records/step.hpp"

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

/// Who does a piece of work.
struct Ownership {
  std::string claim_id;
  /// Whose step to look at before the claim. The trace that stores a document opens its steps with no claim,
  /// which is then made together with the lease.
  std::string likely_owner;

  // The answers. The claim and its owner's step are read only if the likely step does not do the work.
  std::unique_ptr<Step> likely;
  Claim claim;
  std::unique_ptr<Step> claimant;

  /// The step that has done the work, is doing it or has failed at it. Null if it is left to whoever wants
  /// it. A step that was cut at less than the asker's `max_fanout` has not done it.
  const Step* doer(std::int64_t max_fanout = 0) const;
};
void find_owners(const Env& env, std::span<Ownership> works);

/// Makes an open step shared.
void share(Step& step, const std::string& owner);

}  // namespace starflow
