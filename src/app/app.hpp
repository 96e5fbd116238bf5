#pragma once

#include <memory>

#include "app/config.hpp"
#include "graph/graph.hpp"
#include "pipeline/records/first_retraction.hpp"
#include "service/activity.hpp"

namespace starflow {

/// The config, and the back ends that it names, opened. The only place that knows which they are.
class App {
 public:
  enum class Access {
    /// Of the queues alone, which need not exist.
    glance,
    /// Of a store that exists.
    read,
    /// The same, and the bus too.
    change,
    /// Makes the data folder if it is missing, and logs the back ends in use.
    create,
  };

  /// Throws UsageError, saying what to fix.
  App(Config config, Access access);

  const Config& config() const { return config_; }
  const Env& env() const { return *env_; }
  /// It waits for the index as long as that takes.
  Graph graph() const { return {*index_}; }
  Activity& activity() { return activity_; }
  /// Whether no server can be counted on to do the work that this process queues.
  bool is_alone() const;

 private:
  void open_back_ends(Access access);
  void upgrade();
  void open_store(Access access, bool with_embedded_bus);

  Config config_;
  Registry actors_;
  SystemClock clock_;
  Activity activity_;
  LastLook last_look_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Bus> bus_;
  std::unique_ptr<search::Index> index_;
  std::unique_ptr<GraphReader> reads_;
  std::unique_ptr<Env> env_;
};

/// These two show no password.
std::string describe_store(const Config& config);
std::string describe_bus(const Config& config);
/// Empty unless the config lacks a RabbitMQ that its store needs.
std::string why_no_bus(const Config& config);
/// Makes and upgrades nothing. Throws UsageError.
StoreState look_at_store(const Config& config);

/// For what needs the bus alone. Throws UsageError.
std::unique_ptr<Bus> connect_to_rabbitmq(const Config& config);

}  // namespace starflow
