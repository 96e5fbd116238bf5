// The pipeline on a manual clock, driven by the test's own thread, over either kind of ports.
#pragma once

#include <gtest/gtest.h>

#include <deque>

#include "backends/sqlite/sqlite.hpp"
#include "pipeline/steps/stage.hpp"
#include "service/timekeeper.hpp"
#include "support/manual_clock.hpp"
#include "support/memory_bus.hpp"
#include "support/memory_store.hpp"
#include "support/scratch_folder.hpp"

namespace starflow {

inline constexpr Millis kSecond = 1000;
inline constexpr Millis kMinute = 60 * kSecond;
inline constexpr Millis kHour = 60 * kMinute;
inline constexpr Millis kDay = 24 * kHour;

using PutAnswer = std::function<std::vector<Written>(Store& inner, Table, std::span<const Write>)>;

/// Passes calls on, unless it is down or has been given an answer.
class FailingStore final : public Store {
 public:
  FailingStore(Store& inner, const bool& down, const PutAnswer& answer)
      : inner_(inner), down_(down), answer_(answer) {}

  std::vector<std::optional<Record>> get(Table table, std::span<const std::string> ids) override {
    return up().get(table, ids);
  }
  std::vector<Written> put(Table table, std::span<const Write> writes) override {
    // A copy, since an answer may replace itself.
    const PutAnswer answer = answer_;
    return answer ? answer(up(), table, writes) : up().put(table, writes);
  }
  Page list(const Query& query) override { return up().list(query); }
  std::size_t count_fitting(Table table, std::span<const std::string> ids) override {
    return up().count_fitting(table, ids);
  }
  void find(Table table, By by, std::span<const std::string> keys, const IdVisitor& visit) override {
    up().find(table, by, keys, visit);
  }
  std::vector<std::string> lists(Table table) override { return up().lists(table); }
  Changes changes(Table table, const std::string& after, std::size_t limit) override {
    return up().changes(table, after, limit);
  }
  std::vector<Counts> tally(std::span<const std::string> traces) override { return up().tally(traces); }
  bool atomic() const override { return inner_.atomic(); }
  void transaction(const std::function<void()>& work) override { up().transaction(work); }
  bool ready() override { return !down_; }

 private:
  Store& up() const {
    if (down_) throw Unavailable("the store is down");
    return inner_;
  }

  Store& inner_;
  const bool& down_;
  const PutAnswer& answer_;
};

/// The parameter is "memory" or "sqlite". The one actor, "watcher", records its calls and then does `act`.
class Bench : public testing::TestWithParam<std::string> {
 protected:
  struct Call {
    /// Since the test began.
    Millis at;
    Document input;
    Lineage lineage;
  };

  Bench();

  const Env& env() const { return servers_.front()->env; }
  const Env& newest_env() const { return servers_.back()->env; }
  StepStage& stage() { return servers_.front()->stage; }
  StepStage& newest_stage() { return servers_.back()->stage; }
  void add_server();
  /// One that is given steps, which nothing runs.
  void add_idle_actor(const std::string& name, const std::string& pattern);
  /// Ends the oldest server, and starts another.
  void crash();
  /// The same, and settles.
  void restart();

  /// Submits, and settles.
  void send(const Document& document);
  void patch(const Document& document);
  /// Does all that is due.
  void settle();
  /// Takes up what has been left, and settles.
  void sweep();
  /// Moves the clock on, settling after each stride.
  void pass(Millis span, Millis stride = 10 * kMinute);
  void jump(Millis span) { pass(span, span); }

  std::vector<Millis> call_times() const;
  std::size_t count(Table table) const;

  ManualClock clock;
  Settings settings;
  std::function<void(Context&)> act = [](Context&) {};
  std::vector<Call> calls;
  /// The outage ends when the actor returns.
  bool store_down = false;
  PutAnswer answer_put;

 private:
  struct Server {
    Server(Bench& bench, Embedded opened);
    Embedded ports;
    FailingStore store;
    Env env;
    Runner runner;
    StepStage stage;
    Timekeeper timers{env, Table::steps};
    Timekeeper schedules{env, Table::schedules};
  };

  void take_in(std::string_view stem, const Document& document);
  bool work(Server& server);

  const Millis start_ = clock.now();
  Registry actors_;
  Monitor monitor_;
  ScratchFolder folder_;
  MemoryStore memory_;
  MemoryBroker broker_;
  std::deque<std::unique_ptr<Server>> servers_;
};

}  // namespace starflow
