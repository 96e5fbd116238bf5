// Roles and presence: each is held by being the only consumer of a queue that ends with its consumer.
// An exclusive queue would be simpler, but in a cluster it can stay locked after its node is lost.
#pragma once

#include <mutex>

#include "backends/rabbitmq/link.hpp"

namespace starflow::rabbitmq {

class Roles {
 public:
  // The calls of Bus.
  bool leads(Link& link, const std::string& role);
  std::string presence(Link& link);
  static bool is_present(Link& link, const std::string& presence);
  std::map<std::string, std::string> troubles();

  // The calls of Duty, for the link's thread only.
  Instant tend(Connection& connection);
  void handle(const Incoming& incoming);
  void forget();

 private:
  struct Role {
    /// Zero unless it is held.
    std::atomic<Channel> channel = 0;

    // For the link's thread only.
    /// Which of the role's queues is held.
    int rank = 0;
    Instant due;
  };

  std::vector<std::pair<const std::string, Role>*> all();
  std::string current_presence();
  static void contend(Connection& connection, const std::string& name, Role& role);

  /// Guards `presence_`, `troubles_`, and the shape of the map. No role is ever removed.
  std::mutex mutex_;
  std::map<std::string, Role> roles_;
  std::map<std::string, std::string> troubles_;
  /// Empty until it is asked for.
  std::string presence_;

  // For the link's thread only.
  Channel presence_channel_ = 0;
  /// Channels whose queue is gone.
  std::vector<Channel> to_close_;
};

}  // namespace starflow::rabbitmq
