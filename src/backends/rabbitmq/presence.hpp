// A sign of life for other processes: an exclusive queue, which the broker deletes with its connection.
#pragma once

#include <mutex>
#include <vector>

#include "backends/rabbitmq/link.hpp"

namespace starflow::rabbitmq {

class Presence {
 public:
  // The calls of Bus.
  std::string name(Link& link);
  void withdraw(Link& link, const std::string& name);
  static bool is_present(Link& link, const std::string& name);

  // For the link's thread only.
  void tend(Connection& connection);
  void forget();

 private:
  std::string current();

  std::mutex mutex_;
  /// Empty until it is asked for. Only the link's thread gives it a name.
  std::string current_;
  std::vector<std::string> withdrawn_;
};

}  // namespace starflow::rabbitmq
