#include "backends/rabbitmq/presence.hpp"

#include "backends/rabbitmq/topology.hpp"
#include "model/hash.hpp"
#include "ports/clock.hpp"

namespace starflow::rabbitmq {
namespace {

std::string queue_of(const std::string& presence) { return "starflow.alive." + presence; }

}  // namespace

std::string Presence::current() {
  const std::lock_guard lock(mutex_);
  return current_;
}

std::string Presence::name(Link& link) {
  std::string name = current();
  if (!name.empty()) return name;
  link.run([&](Connection& connection) {
    name = current();
    if (!name.empty()) return;
    name = new_ulid(SystemClock().now());
    claim_queue(connection, queue_of(name));
    const std::lock_guard lock(mutex_);
    current_ = name;
  });
  return name;
}

bool Presence::is_present(Link& link, const std::string& name) {
  bool present = false;
  link.run([&](Connection& connection) { present = is_claimed(connection, queue_of(name)); });
  return present;
}

void Presence::forget() {
  const std::lock_guard lock(mutex_);
  current_.clear();
}

}  // namespace starflow::rabbitmq
