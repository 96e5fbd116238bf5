#include "pipeline/steps/lease.hpp"

#include <map>

namespace starflow {
namespace {

using Answer = LeaseRequest::Answer;

class Leasing {
 public:
  Leasing(const Env& env, Runner& runner) : env_(env), runner_(runner) {}

  // Most work has no claim yet, and then this one write is all that its lease costs.
  std::vector<LeaseRequest*> insert_blindly(std::span<LeaseRequest> requests) {
    const Quarantine::Pass pass = runner_.quarantine.admit();
    std::vector<LeaseRequest*> inserts;
    std::vector<LeaseRequest*> others;
    for (auto& request : requests) {
      const Step& step = request.step;
      request.claim = {step.claim_id(), {},       step.lineage.trace_id, step.input_life, runner_.id,
                       presence_,       step.turn};
      request.pass = pass;
      (pass && step.turn == 0 && step.state == StepState::open ? inserts : others).push_back(&request);
    }
    std::ranges::copy(write(inserts), std::back_inserter(others));
    for (auto* request : others) request->pass = nullptr;
    return others;
  }

  void contest(const std::vector<LeaseRequest*>& requests) {
    const auto claims = claims_for(requests);
    auto steps = load_steps(env_, map_to(claims, [](const Claim& claim) {
                              return claim.owner.empty() ? "" : step_id_in(claim.owner, claim.id);
                            }));
    std::vector<LeaseRequest*> takers;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      LeaseRequest& request = *requests[i];
      const Ownership rival{.claimant = std::move(steps[i])};
      request.answer = decide(request, claims[i], rival.doer(request.demands) != nullptr);
      if (request.answer == Answer::granted && request.step.state == StepState::open)
        takers.push_back(&request);
    }
    write(takers);
    // A runner that has ended in good order since the step was read leaves the same traces as one that died.
    steps = load_steps(env_, map_to(requests, [](auto* request) {
                         return request->answer == Answer::granted ? request->step.id : "";
                       }));
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const auto& step = steps[i];
      if (requests[i]->answer == Answer::granted && (!step || step->rev != requests[i]->step.rev))
        requests[i]->answer = Answer::later;
    }
  }

 private:
  std::vector<Claim> claims_for(const std::vector<LeaseRequest*>& requests) const {
    auto claims = load_claims(env_, map_to(requests, [](auto* request) { return request->claim.id; }));
    auto own = load_claims(env_, map_to(requests, [claim = claims.begin()](auto* request) mutable {
                             const std::string& owner = (claim++)->owner;
                             return request->is_request && !owner.empty() && owner != request->claim.owner
                                        ? private_claim_id(request->step)
                                        : "";
                           }));
    for (std::size_t i = 0; i < claims.size(); ++i) {
      if (!own[i].id.empty()) requests[i]->claim.id = (claims[i] = std::move(own[i])).id;
    }
    return claims;
  }

  Answer decide(LeaseRequest& request, const Claim& found, bool owner_does_it) {
    const Step& step = request.step;
    const bool is_own = found.owner == step.lineage.trace_id;
    const bool is_this_turn = is_own && found.turn >= step.turn;
    const bool is_leased = is_this_turn && !found.runner.empty() && found.runner != runner_.id;
    if (is_leased && lives(found)) return Answer::busy;
    // Its actor has run. To store its outputs twice over is harmless.
    if (step.state == StepState::ran) return Answer::granted;
    if (!is_own && owner_does_it) return request.claim = found, Answer::shared;

    Claim& claim = request.claim;
    claim.rev = found.rev;
    claim.crashes = (is_this_turn ? found.crashes : 0) + (is_leased ? 1 : 0);
    if (is_leased && found.alone) return Answer::fatal;
    const std::int64_t attempts_left = env_.settings.retry.attempts - step.attempts - claim.crashes - 1;
    claim.alone = claim.crashes > 0 && attempts_left <= 0;
    request.pass =
        claim.crashes == 0 ? runner_.quarantine.admit() : runner_.quarantine.admit_suspect(attempts_left);
    return request.pass ? Answer::granted : Answer::later;
  }

  bool lives(const Claim& claim) {
    if (claim.presence.empty()) return false;
    if (!present_.contains(claim.presence)) present_[claim.presence] = env_.bus.is_present(claim.presence);
    return present_.at(claim.presence);
  }

  // Returns those that another writer got ahead of.
  std::vector<LeaseRequest*> write(const std::vector<LeaseRequest*>& requests) {
    const auto results =
        put_records(env_.store, Table::claims,
                    map_to(requests, [](auto* request) { return request->claim.to_record(); }));
    std::vector<LeaseRequest*> beaten;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      requests[i]->answer = results[i].stored() ? Answer::granted : Answer::later;
      if (!results[i].stored()) beaten.push_back(requests[i]);
    }
    return beaten;
  }

  const Env& env_;
  Runner& runner_;
  const std::string presence_ = env_.bus.presence();
  std::map<std::string, bool> present_;
};

}  // namespace

void take_leases(const Env& env, Runner& runner, std::span<LeaseRequest> requests) {
  if (requests.empty()) return;
  Leasing leasing(env, runner);
  leasing.contest(leasing.insert_blindly(requests));
}

}  // namespace starflow
