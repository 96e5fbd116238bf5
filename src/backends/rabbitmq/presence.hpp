// A sign of life for other processes: an exclusive queue, which the broker deletes with its connection.
#pragma once

#include <mutex>

#include "backends/rabbitmq/link.hpp"

namespace starflow::rabbitmq {

class Presence {
 public:
  // The calls of Bus.
  std::string name(Link& link);
  static bool is_present(Link& link, const std::string& name);

  // For the link's thread only.
  void forget();

 private:
  std::string current();

  std::mutex mutex_;
  /// Empty until it is asked for. Only the link's thread gives it a name.
  std::string current_;
};

}  // namespace starflow::rabbitmq
