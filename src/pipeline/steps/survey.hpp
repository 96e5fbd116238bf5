// What lies below a step, for a trace that does not do that work itself.
#pragma once

#include <unordered_set>

#include "pipeline/steps/walk.hpp"

namespace starflow {

/// They are the same for every trace that comes to the step with the same room to go on.
struct Survey {
  /// Of the step's own work.
  std::string owner;
  /// Its stops are in `stops_by_trace`: by the trace that stopped there too, which has them among its own.
  Below below;
  std::map<std::string, Counts> stops_by_trace;
  /// The traces with a stopped or cancelled step here, which a better way may lift.
  std::set<std::string> skipping;
  bool has_undone_work = false;

  void add(const Survey& more);
};

/// For one pass over the following steps. Work that many of them lead to is walked once or twice in all.
class Surveyor {
 public:
  struct Asker {
    const Trace& trace;
    /// It has used up max_documents, so it takes up no work.
    bool exhausted = false;
    /// Gets the work that it is to take up.
    std::vector<Offer> offers;
  };

  Surveyor(const Env& env, bool knows_actors) : env_(env), knows_actors_(knows_actors), walker_(env) {}

  void read_ahead(std::span<const Step> tops) { walker_.read_ahead(tops); }
  Survey look_below(const Step& top, Asker& asker) { return look(top, asker, true); }
  /// After steps have been opened.
  void forget_undone();

 private:
  struct Known {
    Survey findings;
    /// Its offers have been made.
    std::string asker;
  };
  const Survey* recall(const std::string& room, const Asker& asker) const;
  Survey look(const Step& top, Asker& asker, bool outermost);
  Survey survey(const Step& top, Asker& asker, bool outermost);
  bool is_barred(const Encounter& met) const;

  const Env& env_;
  bool knows_actors_;
  Walker walker_;
  /// By the work, and the room that a trace has there.
  std::map<std::string, Known> known_;
  std::unordered_set<std::size_t> passed_;
};

}  // namespace starflow
