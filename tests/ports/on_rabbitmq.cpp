#include <set>

#include "ports/contract.hpp"
#include "support/broker_client.hpp"

namespace starflow {
namespace {

/// Notes the queues that a test declares.
class QueueNotingBus : public Bus {
 public:
  QueueNotingBus(std::unique_ptr<Bus> bus, std::set<std::string>& queues)
      : bus_(std::move(bus)), queues_(queues) {}

  void declare(const QueueSpec& queue) override {
    queues_.insert(queue.name);
    bus_->declare(queue);
  }
  bool shared() const override { return bus_->shared(); }
  std::vector<bool> publish(std::span<const Message> messages) override { return bus_->publish(messages); }
  std::vector<Delivery> receive(const std::string& queue, std::size_t max,
                                std::chrono::milliseconds wait) override {
    return bus_->receive(queue, max, wait);
  }
  void ack(const std::string& queue, std::span<const std::uint64_t> tags) override { bus_->ack(queue, tags); }
  std::size_t backlog(const std::string& queue) override { return bus_->backlog(queue); }
  bool leads(const std::string& role) override { return bus_->leads(role); }
  std::string presence() override { return bus_->presence(); }
  bool is_present(const std::string& name) override { return bus_->is_present(name); }
  bool has_consumers(const std::string& queue) override { return bus_->has_consumers(queue); }
  bool ready() override { return bus_->ready(); }
  void stop_receiving() override { bus_->stop_receiving(); }

 private:
  std::unique_ptr<Bus> bus_;
  std::set<std::string>& queues_;
};

template <bool Quorum>
struct RabbitBuses : BusFactory {
  ~RabbitBuses() override {
    EXPECT_NO_THROW(for (const auto& queue : queues) rabbitmq::BrokerClient().delete_queue(queue));
  }
  std::string skip_reason() override { return std::string(url.empty() ? rabbitmq::kNoTestBroker : ""); }
  std::unique_ptr<Bus> open() override {
    return std::make_unique<QueueNotingBus>(open_rabbitmq({.url = url, .quorum = Quorum}), queues);
  }

  std::string url = rabbitmq::test_broker_url();
  std::set<std::string> queues;
};

INSTANTIATE_TEST_SUITE_P(Rabbit, BusContract, testing::Values(&make_factory<Bus, RabbitBuses<false>>));
INSTANTIATE_TEST_SUITE_P(RabbitQuorum, BusContract, testing::Values(&make_factory<Bus, RabbitBuses<true>>));

}  // namespace
}  // namespace starflow
