#include "simulation/weak_ports.hpp"

#include <numeric>

#include "model/json.hpp"
#include "pipeline/records/step.hpp"

namespace starflow::sim {
namespace {

// A tag also says which connection it came by.
constexpr std::uint64_t kTagsPerConnection = 1'000'000;

std::vector<std::size_t> any_order(Dice& dice, std::size_t count) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  dice.shuffle(order);
  return order;
}

}  // namespace

void Link::pause() {
  if (!dead()) world.scheduler.interleave();
  if (dead()) throw Unavailable("the server is dead");
}

void Link::enter(int& outage) {
  pause();
  if (world.dice.one_in(world.faults.lost_connection)) {
    world.note(name, "loses its connection");
    reconnect();
  }
  if (outage == 0 && world.dice.one_in(world.faults.outage)) outage = world.dice.between(1, 12);
  if (outage == 0) return;
  --outage;
  world.note(name, "meets an outage");
  throw Unavailable("an outage");
}

void Link::risk() {
  if (world.dice.one_in(world.faults.crash)) crash();
  pause();
  if (!world.dice.one_in(world.faults.lost_reply)) return;
  world.note(name, "loses a reply");
  throw Unavailable("no reply");
}

void Link::crash() {
  world.note(name, "crashes");
  connection.reset();
}

void Link::reconnect() {
  connection = std::make_unique<MemoryBus>(world.broker);
  ++connections;
  prefetched.clear();
  for (const auto& queue : queues) connection->declare(queue);
}

std::vector<std::optional<Record>> WeakStore::get(Table table, std::span<const std::string> ids) {
  link_.enter(world_.store_outage);
  std::vector<std::optional<Record>> records(ids.size());
  for (const std::size_t place : any_order(world_.dice, ids.size())) {
    records[place] = std::move(world_.store.get(table, ids.subspan(place, 1)).front());
    if (world_.dice.one_in(ids.size())) link_.pause();
  }
  return records;
}

std::vector<Written> WeakStore::put(Table table, std::span<const Write> writes) {
  link_.enter(world_.store_outage);
  std::vector<Written> results(writes.size());
  std::vector<bool> landed(writes.size());
  for (const std::size_t drawn : any_order(world_.dice, writes.size())) {
    // Only the writes to one id keep their order.
    std::size_t place = 0;
    while (landed[place] || writes[place].id != writes[drawn].id) ++place;
    landed[place] = true;
    results[place] = land(table, writes[place]);
    link_.risk();
  }
  return results;
}

Written WeakStore::land(Table table, Write write) {
  Document closed;
  if (world_.sabotage == Sabotage::close_before_children && table == Table::steps && write.body != nullptr &&
      string_at(*write.body, "state") == state_name(StepState::ran)) {
    Step step = Step::from_record({.body = *write.body});
    step.become(StepState::done);
    closed = step.to_json();
    write.body = &closed;
  }
  return world_.land(table, write, link_.name);
}

Page WeakStore::list(const Query& query) {
  link_.enter(world_.store_outage);
  Query shorter = query;
  // Small tables would otherwise never have a second page.
  if (query.table == Table::steps) shorter.limit = std::min(query.limit, 4 + world_.dice.below(20));
  return world_.store.list(shorter);
}

void WeakStore::find(Table table, By by, std::span<const std::string> keys, const IdVisitor& visit) {
  if (keys.empty()) return;
  link_.enter(world_.store_outage);
  world_.store.find(table, by, keys, visit);
}

std::vector<Counts> WeakStore::tally(std::span<const std::string> traces) {
  link_.enter(world_.store_outage);
  std::vector<Counts> sums(traces.size());
  for (const std::size_t shard : any_order(world_.dice, World::kShards)) {
    for (std::size_t i = 0; i < traces.size(); ++i) world_.add_shard(shard, traces[i], sums[i]);
    link_.pause();
  }
  return sums;
}

void WeakBus::declare(const QueueSpec& queue) { link_.connection->declare(link_.queues.emplace_back(queue)); }

std::vector<bool> WeakBus::publish(std::span<const Message> messages) {
  link_.enter(world_.bus_outage);
  std::vector<bool> taken(messages.size());
  for (const std::size_t place : any_order(world_.dice, messages.size())) {
    const Message& message = messages[place];
    world_.note(link_.name, message.key,
                message.exchange.empty() ? message.body.substr(0, message.body.find(' ')) : "");
    if (message.exchange.empty() && world_.dice.one_in(world_.faults.lost_ticket)) continue;
    do {
      taken[place] = link_.connection->publish(std::span(&message, 1)).front();
    } while (world_.dice.one_in(world_.faults.duplicate));
    link_.risk();
  }
  return taken;
}

std::vector<Delivery> WeakBus::receive(const std::string& queue, std::size_t max,
                                       std::chrono::milliseconds /*wait*/) {
  if (link_.dead()) return {};
  auto& arrived = link_.prefetched[queue];
  for (auto& delivery : link_.connection->receive(queue, max + world_.dice.below(3), {})) {
    if (world_.sabotage == Sabotage::ack_before_write)
      link_.connection->ack(queue, std::span(&delivery.tag, 1));
    delivery.tag += link_.connections * kTagsPerConnection;
    arrived.push_back(std::move(delivery));
  }
  world_.dice.shuffle(arrived);
  std::vector<Delivery> deliveries;
  for (; deliveries.size() < max && !arrived.empty(); arrived.pop_back())
    deliveries.push_back(std::move(arrived.back()));
  return deliveries;
}

void WeakBus::ack(const std::string& queue, std::span<const std::uint64_t> tags) {
  link_.enter(world_.bus_outage);
  for (const std::uint64_t tag : tags) {
    const std::uint64_t own = tag % kTagsPerConnection;
    if (tag / kTagsPerConnection == link_.connections) link_.connection->ack(queue, std::span(&own, 1));
    link_.risk();
  }
}

std::string WeakBus::presence() {
  link_.enter(world_.bus_outage);
  return link_.connection->presence();
}

bool WeakBus::is_present(const std::string& name) {
  link_.enter(world_.bus_outage);
  return link_.connection->is_present(name);
}

bool WeakBus::ready() {
  // An outage is counted in calls, and must pass for one who only asks.
  return std::exchange(world_.bus_outage, std::max(world_.bus_outage - 1, 0)) == 0;
}

std::size_t WeakBus::backlog(const std::string& queue) {
  return link_.dead() ? 0 : link_.connection->backlog(queue) + link_.prefetched[queue].size();
}

}  // namespace starflow::sim
