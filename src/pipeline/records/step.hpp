// The step: one actor on one input in one trace, and the only record of work.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "items/item.hpp"
#include "items/step_view.hpp"
#include "pipeline/records/operation.hpp"

namespace starflow {

enum class StepState {
  /// It waits for its turn on a queue, for its due time, or at its actor's gate.
  open,
  /// Its outputs are known, and not all of them are stored and dispatched.
  ran,
  done,
  /// By a guard.
  stopped,
  cancelled,
  /// It is a dead letter.
  failed,
  handed_off,
  /// Another trace does this work, or has done it.
  shared,
};
std::string_view state_name(StepState state);

/// What an actor gave for a step.
struct Outputs {
  /// Ids of documents and targets, of updated documents, of relations, and of transients that an actor takes.
  std::vector<std::string> emitted, updated, relations, transients;
  /// The work that these led to, as claim ids. Through them a trace is walked without its documents.
  std::vector<std::string> next, next_by_update;
  /// For a step that `replaces`: the field_key of each field that it gave.
  std::vector<std::string> fields;
  /// What counts toward max_documents: outputs, and relations that were made from a relation.
  std::int64_t derived = 0;
  std::int64_t looped = 0;
  /// How many were new documents, how many became dead letters, and how many a retraction kept out.
  std::int64_t created = 0;
  std::int64_t rejected = 0;
  std::int64_t retracted = 0;
  /// How many were left out, and the max_fanout that they were past.
  std::int64_t cut = 0;
  std::int64_t fanout = 0;
};

/// What a step's trace last found in the work below it that it does not do itself.
struct Below {
  /// While some of it is unfinished: a few of its owners and actors. A target's actor follows kTargetFor.
  /// `held_actors` are those of the steps that wait at a gate, and `actors` of the others.
  std::set<std::string> owners, actors, held_actors;
  /// One step that failed there.
  std::string failed_step;
  /// Work that nobody has done and the trace's budgets hold back, by reason.
  Counts stops;
  /// `continue` may get further.
  bool limited = false;
  bool operator==(const Below&) const = default;
};

inline constexpr std::string_view kTargetFor = "target for ";

/// The lists that steps are on. An open step that is due is on the one that is named as its queue.
inline constexpr std::string_view kDelayedSteps = "delayed";
inline constexpr std::string_view kFollowingSteps = "following";
/// With an actor's name: the list of the steps that wait at its gate, and their count in a trace's tally.
inline constexpr std::string_view kWaitingFor = "waiting:";

struct Step {
  /// "<trace key>-<input key>-<actor key>"
  std::string id;
  std::string rev;
  std::string actor;
  std::string input_id;
  /// The best way by which this trace has reached the input, and others that are better in some respect.
  Lineage lineage;
  std::vector<Lineage> other_lineages;
  StepState state = StepState::open;
  /// Of a stop, and of the last failure.
  std::string reason;
  std::string message;

  /// The input, if the store does not hold it as it was.
  std::optional<Document> input;
  /// Where relations start: the input, or else its nearest stored ancestor.
  std::string anchor;
  /// Of a stored input, as it was first offered.
  std::string input_rev;
  std::string input_life;
  std::size_t input_bytes = 0;
  /// See StepView. As it was when the step last began.
  std::string marking;
  /// It delivers a target, so it may go to an external actor.
  bool delivers = false;
  bool repeatable = false;

  /// Of a rerun: what others have done does not count, and what they derived and it does not is taken back.
  bool insists = false;
  bool replaces = false;
  /// The retracted document that keeps it from running.
  std::string awaits;
  /// The retractions that have taken back what it derived, and when the last did.
  Marking void_by;
  Millis voided_at = 0;
  /// When it was done or failed.
  Millis ended_at = 0;
  /// Not stored: its actor's `refresh`.
  Millis lasts = 0;

  std::int64_t attempts = 0;
  /// Grows each time that it is opened again. A lease and a result hold for one turn.
  std::int64_t turn = 0;
  /// When it may run; zero for now.
  Millis due = 0;
  /// It is behind its actor's quota or pause, and has no ticket until that is over. `due` is then only its
  /// place in the line.
  bool waits = false;
  /// A service has answered it by refusing the actor's key.
  bool was_refused = false;

  /// While `ran`: the outputs as the actor gave them, so that a repeat stores these and no others.
  std::vector<Item> pending;
  Millis ran_at = 0;
  /// While `ran`: someone has taken it over, so its first runner must leave it to them.
  bool taken_over = false;
  Outputs outputs;

  /// For a shared step: the trace that does the work.
  std::string owner;
  /// The work below it has yet to be seen to its end.
  bool following = false;
  Below below;

  /// The trace's epoch when this step was last judged.
  std::int64_t epoch = 0;
  /// How often it was opened from outside its trace: by a root, an external actor or a replay.
  std::int64_t entries = 0;
  /// Grows with each write, so that equal sums mean that no step of a trace has changed.
  std::int64_t writes = 0;
  Millis changed = 0;
  /// Not stored: `become` has been called since it was read.
  bool moved = false;

  /// The same in every trace: the id of the claim on this actor and input.
  std::string claim_id() const { return id.substr(id.find('-') + 1); }
  bool is_open() const { return state == StepState::open || state == StepState::ran; }
  bool is_skipped() const { return state == StepState::stopped || state == StepState::cancelled; }
  // NOLINTNEXTLINE(google-explicit-constructor): as a string is a string_view
  operator StepView() const { return {id, actor, input_id, anchor, lineage, writes, marking}; }
  /// Whether it should be on a queue, or running.
  bool is_ready() const { return is_open() && due == 0 && !waits; }
  /// By something that the operator can change and the trace cannot.
  bool is_stopped_by_config() const;
  /// Whether its answer is too old for a trace that was asked for at that time.
  bool has_expired(Millis asked_at) const {
    return state == StepState::done && lasts > 0 && ended_at <= asked_at - lasts;
  }
  /// Whether it is done, and has given all that its actor found.
  bool is_complete() const { return state == StepState::done && outputs.cut == 0 && outputs.rejected == 0; }
  /// Whether `continue` must look at it.
  bool is_held() const;
  /// The only way to change the state. Throws std::logic_error for a move that the protocol does not have.
  void become(StepState next, std::string_view why = {});

  /// `queue` is the list that it is on while it waits for its turn.
  Document to_json(std::string_view queue = {}, const json::storage_ptr& storage = {}) const;
  static Step from_record(Record record);
};

/// `variant` tells apart the contents and lives of one input that an actor is to run on.
std::string step_id(std::string_view trace_id, std::string_view actor, std::string_view input_id,
                    std::string_view variant);
std::string step_id_in(std::string_view trace_id, std::string_view claim_id);
/// Starts the ids of the claims on a document and of its origins.
std::string document_key(std::string_view document_id);
// Values of Query::link: the steps that did not run on an input, those of a trace that are following, and
// those that a failed step has made fail.
std::string link_to_input(std::string_view input_id);
std::string link_to_follower(std::string_view trace_id);
std::string link_to_failure(std::string_view id_of_step);

/// Null for each that is missing.
std::vector<std::unique_ptr<Step>> load_steps(const Env& env, const std::vector<std::string>& ids);
/// Pages of steps, until `visit` returns false.
void for_each_step(const Env& env, Query query, const std::function<bool(std::vector<Step>&)>& visit);
Query steps_of_trace(std::string_view trace_id);

}  // namespace starflow
