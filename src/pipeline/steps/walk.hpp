// A trace does not copy the work that it shares. It walks the steps of those who did it, under its own
// guards.
#pragma once

#include <memory>
#include <unordered_map>

#include "pipeline/dispatch/claims.hpp"
#include "pipeline/dispatch/offers.hpp"

namespace starflow {

/// A piece of work that the walking trace comes to.
struct Encounter {
  /// The walker's own step, as it would be offered there.
  const Offer& offer;
  /// The step of whoever came this way before.
  const Step& listed;
  /// See Ownership.
  const Step* doer = nullptr;
  /// The guard that stops the walker here, if one does.
  std::string_view stop;
  /// The walk has reached its bound, and does not look below.
  bool too_far = false;

  bool leads_on() const {
    return doer != nullptr && stop.empty() && !too_far &&
           doer->outputs.next.size() + doer->outputs.next_by_update.size() > 0;
  }
};

enum class Onward { below, beside, nowhere };

/// Remembers what it has read, so that one serves many walks over the same work. Not thread safe.
class Walker {
 public:
  /// See Demands.
  explicit Walker(const Env& env, bool is_of_the_past = false) : env_(env), is_of_the_past_(is_of_the_past) {}

  /// Visits the work of the trace's steps `tops`, and all that lies below. A piece of work is visited again
  /// only by a way that may lead further. `visit` says where to go on.
  void walk(std::span<const Step> tops, const Trace& trace,
            const std::function<Onward(const Encounter&)>& visit);

  /// Forgets all, and reads what walks from `tops` will need, in far fewer calls than they would.
  void read_ahead(std::span<const Step> tops);
  /// After steps have been opened.
  void forget_undone();

 private:
  class Walk;
  using Works = std::vector<std::shared_ptr<const Ownership>>;
  Works find(std::vector<Ownership> works);

  const Env& env_;
  bool is_of_the_past_;
  /// By claim id and likely owner.
  std::unordered_map<std::string, std::shared_ptr<const Ownership>> known_;
  std::size_t known_bytes_ = 0;
};

}  // namespace starflow
