// Drives the real stages as the engine's threads do, in pieces that the scheduler can interleave.
#pragma once

#include <deque>

#include "pipeline/steps/stage.hpp"
#include "simulation/weak_ports.hpp"

namespace starflow::sim {

class Server : public std::enable_shared_from_this<Server> {
 public:
  Server(World& world, std::string name, const Settings& settings, const Registry& actors);

  const Env& env() const { return env_; }
  bool dead() const { return link_.dead(); }
  void crash() { link_.crash(); }

  /// Starts one of the things that it could do now. False if there is none.
  bool start_chore();
  /// Starts one of the things that a server does from time to time, or all of them.
  void start_upkeep(bool all);
  /// Starts `work`, which is tried again through outages. `ended` hears false if the server died first.
  void start(std::function<void()> work, std::function<void(bool)> ended = {});

 private:
  /// What a StepRunner holds.
  struct Lane {
    Lane(const Env& env, const ActorDefinition* definition, Runner& runner);
    /// Null for hand-offs.
    std::unique_ptr<Actor> actor;
    StepStage stage;
    Jobs mailbox;
    Jobs results;
    bool beginning = false;
    bool finishing = false;
  };

  bool is_due(Table table);
  void take_in(const std::string& queue);
  void begin(Lane& lane);
  void run(Lane& lane);
  void finish(Lane& lane);
  void keep_time(Table table);

  World& world_;
  Link link_;
  WeakStore store_{link_};
  WeakBus bus_{link_};
  Monitor monitor_;
  Env env_;
  Runner runner_;
  std::vector<QueueSpec> intake_;
  std::deque<Lane> lanes_;
  std::set<Table> firing_;
};

}  // namespace starflow::sim
