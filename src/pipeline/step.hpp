// The step: one actor on one input in one trace, and the only record of work.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/env.hpp"
#include "pipeline/item.hpp"

namespace starflow {

enum class StepState {
  /// On a queue, or waiting for a timer.
  open,
  /// Its outputs are known, and not all of them are applied and offered on.
  ran,
  done,
  /// By a guard.
  stopped,
  cancelled,
  /// It is a dead letter.
  failed,
  handed_off,
  /// Another trace reached this actor and input first.
  shared,
};
std::string_view state_name(StepState state);

/// What a step yielded, enough to offer it on again without calling the actor.
struct Yield {
  /// Ids of documents and targets, of updated documents, and of relations.
  std::vector<std::string> emitted;
  std::vector<std::string> updated;
  std::vector<std::string> relations;
  /// Transients that some actor takes, since nothing else holds them.
  std::vector<Item> messages;
  /// How many count toward max_documents.
  std::int64_t derived = 0;
  /// How many were left out, and the max_fanout that they were past.
  std::int64_t cut = 0;
  std::int64_t fanout = 0;

  bool empty() const { return emitted.empty() && updated.empty() && relations.empty() && messages.empty(); }
};

struct Step {
  /// "<trace key>-<input key>-<actor key>"
  std::string id;
  std::string rev;
  std::string actor;
  std::string input_id;
  /// The shortest by which this trace has reached the input.
  Lineage lineage;
  StepState state = StepState::open;
  /// Of a stop.
  std::string reason;
  /// Of the last failure.
  std::string message;

  /// The input, if the store does not hold it as it was.
  std::optional<Document> input;
  /// Where relations start: the input, or else its nearest stored ancestor.
  std::string anchor;
  /// For an actor that follows updates: the revision at which it was first offered this content.
  std::string input_rev;
  std::size_t input_bytes = 0;
  /// It delivers a target, so it may go to an external actor.
  bool delivers = false;

  std::int64_t attempts = 0;
  /// How often it has been opened again. Tickets from before that may still be on their way.
  std::int64_t reopened = 0;
  /// When its timer is due; zero if it has none.
  Millis due = 0;
  /// The max_documents that stopped it.
  std::int64_t exhausted = 0;

  /// For a shared step: the trace that it counts on, unless it is `following` the work for itself.
  std::string owner;
  bool following = false;

  /// Outputs that may not be stored yet. They make a repeat independent of what the actor would answer again.
  std::vector<Item> pending;
  /// While `ran`: someone has taken it up who repeats all that an earlier try may have left half done.
  bool resumed = false;
  Yield yield;
  /// How many outputs were new documents, and how many became dead letters.
  std::int64_t created = 0;
  std::int64_t rejected = 0;

  /// Grows with each write, so that equal sums mean that no step of a trace has changed.
  std::int64_t writes = 0;
  Millis changed = 0;

  /// The same in every trace: the id of the claim on this actor and input.
  std::string claim_id() const { return id.substr(id.find('-') + 1); }
  bool is_open() const { return state == StepState::open || state == StepState::ran; }
  /// Moves to a state, and forgets what belongs to the last one.
  void become(StepState next, std::string_view why = {});

  Document to_json() const;
  static Step from_record(Record record);
};

/// `content` is empty unless the actor follows updates or the input is transient.
std::string step_id(std::string_view trace_id, std::string_view actor, std::string_view input_id,
                    std::string_view content);
std::string step_id_in(std::string_view trace_id, std::string_view claim_id);
std::string trace_key_in(std::string_view id_of_step);
std::string input_key(std::string_view input_id);
/// Of the ids of all claims on an input.
std::string claims_prefix(std::string_view input_id);
// Values of Query::link.
std::string link_to_owner(std::string_view trace_id);
std::string link_to_input(std::string_view input_id);

std::vector<std::optional<Step>> load_steps(const Env& env, const std::vector<std::string>& ids);
/// Compare-and-set. False for each that another writer changed first.
std::vector<bool> save_steps(const Env& env, const std::vector<Step*>& steps);
/// Pages of a trace's steps, until `visit` returns false.
void for_each_step(const Env& env, std::string_view trace_id,
                   const std::function<bool(std::vector<Step>&)>& visit);

}  // namespace starflow
