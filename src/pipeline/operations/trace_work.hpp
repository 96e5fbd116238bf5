// What a trace's steps gave, its own and those that it shares, for comparing it with another.
#pragma once

#include "pipeline/records/step.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow {

/// The steps of other traces that do the work which this one shares, or that were there and did not.
void for_each_shared_step(const Env& env, const Trace& trace, const std::function<void(const Step&)>& visit);

struct TraceWork {
  /// Of one actor on one input.
  struct Piece {
    bool is_done = false;
    bool is_unfinished = false;
    std::set<std::string> emitted, updated, relations, transients;

    bool is_complete() const { return is_done && !is_unfinished; }
  };
  /// By input, then actor.
  using Pieces = std::map<std::string, std::map<std::string, Piece>>;

  TraceWork(const Env& env, const Trace& trace);

  Pieces pieces;
  /// When it last did anything.
  Millis ended = 0;
  /// The strictest TLP level of its inputs.
  std::string marking;
};

/// {"id", "source", "predicate", "target"} for each that is stored.
json::array describe_relations(const Env& env, const std::set<std::string>& ids);

}  // namespace starflow
