#include "backends/rabbitmq/roles.hpp"

#include <fmt/core.h>

#include <array>

#include "backends/rabbitmq/topology.hpp"
#include "model/hash.hpp"
#include "model/map_to.hpp"
#include "model/text.hpp"
#include "ports/clock.hpp"
#include "ports/log.hpp"

namespace starflow::rabbitmq {
namespace {

constexpr std::chrono::seconds kContendEvery{2};
/// A role moves to its next queue when one is lost with its node.
constexpr int kQueuesOfARole = 10;

std::string role_queue(std::string_view role, int rank) {
  return fmt::format("starflow.role.{}.{}", role, rank);
}
std::string presence_queue(const std::string& presence) { return "starflow.alive." + presence; }

/// How many consumers it has. Nothing if it lives on a node that is lost.
std::optional<std::size_t> declare_sign(Connection& connection, const std::string& queue) {
  // Durable, since 4.3 refuses the other kind. It expires in case it outlives a broker, and so its consumer.
  std::array arguments{text_entry("x-queue-type", "classic"), number_entry("x-expires", 60'000)};
  std::optional<std::size_t> consumers;
  try {
    if (const auto state = queue_state(connection, queue)) return state->consumers;
    connection.call(
        connection.spare_channel(), AMQP_QUEUE_DECLARE_METHOD,
        amqp_queue_declare_t{
            .queue = bytes_of(queue), .durable = 1, .auto_delete = 1, .arguments = table_of(arguments)},
        [&](const Incoming& answer) { consumers = answer.fields<amqp_queue_declare_ok_t>().consumer_count; });
  } catch (const Refused& refusal) {
    if (refusal.code != AMQP_NOT_FOUND) throw;
  } catch (const Unreachable&) {
    return std::nullopt;
  }
  return consumers;
}

/// Calls `on_held` with the channel that holds it, unless another was first or it has just ended.
void hold_sign(Connection& connection, const std::string& queue,
               const std::function<void(Channel)>& on_held) {
  const Channel channel = connection.open_channel();
  try {
    connection.call(channel, AMQP_BASIC_CONSUME_METHOD,
                    amqp_basic_consume_t{.queue = bytes_of(queue), .no_ack = 1, .exclusive = 1},
                    [&](const Incoming&) { on_held(channel); });
  } catch (const Refused& refusal) {
    const bool in_use = std::string_view(refusal.what()).find("exclusive use") != std::string_view::npos;
    if (!in_use && refusal.code != AMQP_NOT_FOUND) throw;
  }
}

}  // namespace

bool Roles::leads(Link& link, const std::string& role) {
  if (role_queue(role, kQueuesOfARole).size() > kMaxNameBytes) return false;
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = roles_.try_emplace(role);
  if (is_new) link.wake();
  return link.up() && entry->second.channel != 0;
}

std::map<std::string, std::string> Roles::troubles() {
  const std::lock_guard lock(mutex_);
  return troubles_;
}

std::string Roles::current_presence() {
  const std::lock_guard lock(mutex_);
  return presence_;
}

std::string Roles::presence(Link& link) {
  std::string name = current_presence();
  if (!name.empty()) return name;
  link.run([&](Connection& connection) {
    name = current_presence();
    if (!name.empty()) return;
    const std::string fresh = new_ulid(SystemClock().now());
    declare_sign(connection, presence_queue(fresh));
    hold_sign(connection, presence_queue(fresh), [&](Channel channel) {
      const std::lock_guard lock(mutex_);
      presence_channel_ = channel;
      name = presence_ = fresh;
    });
    if (name.empty()) throw Unavailable("RabbitMQ has lost the queue " + presence_queue(fresh));
  });
  return name;
}

bool Roles::is_present(Link& link, const std::string& presence) {
  bool present = false;
  link.run([&](Connection& connection) {
    try {
      present = queue_state(connection, presence_queue(presence)).value_or(QueueState()).consumers > 0;
    } catch (const Unreachable&) {
      // The queue was on the node that its holder was connected to.
    }
  });
  return present;
}

std::vector<std::pair<const std::string, Roles::Role>*> Roles::all() {
  const std::lock_guard lock(mutex_);
  return map_to(roles_, [](auto& entry) { return &entry; });
}

Instant Roles::tend(Connection& connection) {
  Instant due = Instant::max();
  for (auto* entry : all()) {
    auto& [name, role] = *entry;
    if (steady_now() >= role.due) {
      role.due = steady_now() + kContendEvery;
      try {
        contend(connection, name, role);
        const std::lock_guard lock(mutex_);
        troubles_.erase(role_queue(name, 0));
      } catch (const Unavailable& error) {
        const std::lock_guard lock(mutex_);
        if (troubles_.insert_or_assign(role_queue(name, 0), error.what()).second)
          log::warning(fmt::format("cannot claim the role {}: {}", printable(name), error.what()));
      }
    }
    due = std::min(due, role.due);
  }
  for (const Channel channel : std::exchange(to_close_, {})) connection.close_channel(channel);
  return due;
}

// The first queue within reach decides. So the holder of a later one gives way when a lost node is back.
void Roles::contend(Connection& connection, const std::string& name, Role& role) {
  for (int rank = 0; rank < (role.channel == 0 ? kQueuesOfARole : role.rank); ++rank) {
    const std::string queue = role_queue(name, rank);
    const auto consumers = declare_sign(connection, queue);
    if (!consumers) continue;
    if (const Channel later = role.channel.exchange(0); later != 0) connection.close_channel(later);
    role.rank = rank;
    if (*consumers == 0) hold_sign(connection, queue, [&](Channel channel) { role.channel = channel; });
    return;
  }
}

void Roles::handle(const Incoming& incoming) {
  const bool closed = incoming.method == AMQP_CHANNEL_CLOSE_METHOD;
  if (!closed && incoming.method != AMQP_BASIC_CANCEL_METHOD) return;
  const std::lock_guard lock(mutex_);
  bool was_held = incoming.channel == presence_channel_;
  if (was_held) presence_channel_ = 0, presence_.clear();
  for (auto& [name, role] : roles_) {
    if (Channel held = incoming.channel; role.channel.compare_exchange_strong(held, 0)) was_held = true;
  }
  if (closed) std::erase(to_close_, incoming.channel);
  if (was_held && !closed) to_close_.push_back(incoming.channel);
}

void Roles::forget() {
  const std::lock_guard lock(mutex_);
  presence_.clear();
  presence_channel_ = 0;
  to_close_.clear();
  for (auto& [name, role] : roles_) role.channel = 0, role.due = {};
}

}  // namespace starflow::rabbitmq
