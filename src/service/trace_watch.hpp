#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <set>
#include <unordered_set>

#include "hosts/signal.hpp"
#include "pipeline/traces/status.hpp"
#include "ports/hold.hpp"
#include "service/engine.hpp"

namespace starflow {

/// The traces that a command has started, and the wait for their end. Their ids go to a temporary file, so
/// that millions take no memory.
class TraceWatch {
 public:
  struct Report {
    /// By state.
    Counts traces;
    /// Summed over all traces.
    Counts counts;
    /// The first few that are truncated.
    std::vector<TraceStatus> truncated;
    /// Actors that steps wait for, and that no process here runs.
    std::set<std::string> missing_actors;
    /// How many of the running traces have nothing left but work that waits for long, and what holds that, by
    /// actor.
    std::int64_t waiting_traces = 0;
    std::map<std::string, Hold> holds;
  };

  struct Helpers {
    /// This process's engine, if it has one, and whether that serves targets for actors that are not local.
    const Engine* engine = nullptr;
    bool hands_off = false;
    /// Whether no other process can be counted on.
    std::function<bool()> alone;
    /// A quota or a pause that lasts longer is not waited for.
    Millis patience = 60'000;
  };

  explicit TraceWatch(const Env& env) : env_(env) {}

  void add(const std::string& trace_id);
  /// Until every trace has ended, cannot go on here or waits for long, or `give_up` says so.
  Report wait(const Helpers& helpers, const Signal& interrupted, const std::function<bool()>& give_up);

 private:
  void for_each_batch(const std::function<void(std::vector<std::string>&)>& visit);
  /// Also those that only wait for what lasts longer than `patience`.
  void drop_settled(std::vector<std::string>& ids, Millis patience) const;
  void drop_stuck(std::vector<std::string>& ids, bool hands_off, std::set<std::string>& missing) const;

  const Env& env_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_{nullptr, &std::fclose};
  /// Hashes of the latest ids, so that a trace that many lines share is counted once.
  std::unordered_set<std::size_t> recent_;
};

}  // namespace starflow
