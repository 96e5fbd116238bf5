// One server's view of the world, with no more than CouchDB and RabbitMQ promise.
#pragma once

#include <memory>

#include "simulation/world.hpp"

namespace starflow::sim {

/// What fails together. Once it is dead every call throws, so no handler can write in a dead server's name.
class Link {
 public:
  Link(World& shared, std::string server) : world(shared), name(std::move(server)) { reconnect(); }

  /// Before a call, and between the parts of one. Other work may run here.
  void pause();
  /// Before a call to the service that has this outage.
  void enter(int& outage);
  /// Before and after each single write: the server may die, or never hear how the call ended.
  void risk();

  void crash();
  bool dead() const { return connection == nullptr; }
  /// The broker takes back what was not acknowledged.
  void reconnect();

  World& world;
  const std::string name;
  std::unique_ptr<MemoryBus> connection;
  std::uint64_t connections = 0;
  std::vector<QueueSpec> queues;
  /// Deliveries that have reached the process, and that no stage has received yet.
  std::map<std::string, std::vector<Delivery>> prefetched;
};

class WeakStore final : public Store {
 public:
  explicit WeakStore(Link& link) : link_(link), world_(link.world) {}

  std::vector<std::optional<Record>> get(Table table, std::span<const std::string> ids) override;
  std::vector<Written> put(Table table, std::span<const Write> writes) override;
  Page list(const Query& query) override;
  std::size_t count_fitting(Table table, std::span<const std::string> ids) override {
    return world_.store.count_fitting(table, ids);
  }
  void find(Table table, By by, std::span<const std::string> keys, const IdVisitor& visit) override;
  std::vector<std::string> lists(Table table) override { return world_.store.lists(table); }
  Changes changes(Table table, const std::string& after, std::size_t limit) override {
    return world_.store.changes(table, after, limit);
  }
  std::vector<Counts> tally(std::span<const std::string> traces) override;
  bool ready() override { return world_.store_outage == 0; }

 private:
  Written land(Table table, Write write);

  Link& link_;
  World& world_;
};

class WeakBus final : public Bus {
 public:
  explicit WeakBus(Link& link) : link_(link), world_(link.world) {}

  bool shared() const override { return true; }
  void declare(const QueueSpec& queue) override;
  std::vector<bool> publish(std::span<const Message> messages) override;
  std::vector<Delivery> receive(const std::string& queue, std::size_t max,
                                std::chrono::milliseconds wait) override;
  void ack(const std::string& queue, std::span<const std::uint64_t> tags) override;
  std::size_t backlog(const std::string& queue) override;
  bool leads(const std::string& role) override { return !link_.dead() && link_.connection->leads(role); }
  std::string presence() override;
  bool is_present(const std::string& name) override;
  bool ready() override;
  void stop_receiving() override { link_.connection->stop_receiving(); }

 private:
  Link& link_;
  World& world_;
};

}  // namespace starflow::sim
