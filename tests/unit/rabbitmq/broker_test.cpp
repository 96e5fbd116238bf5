// What only RabbitMQ does, on the real broker.
#include <gmock/gmock.h>
#include <unistd.h>

#include <future>

#include "model/error.hpp"
#include "ports/calls.hpp"
#include "proxy.hpp"
#include "support/broker_client.hpp"
#include "support/scratch_folder.hpp"

namespace starflow::rabbitmq::broker_test {
namespace {

using namespace port_calls;
using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Rabbit : public testing::Test {
 protected:
  void SetUp() override {
    if (url.empty()) GTEST_SKIP() << kNoTestBroker;
    broker = endpoint_of({.url = url});
  }
  void TearDown() override {
    if (!url.empty()) BrokerClient().delete_queue(queue);
  }

  /// With the queue declared, and bound by its name.
  std::unique_ptr<Bus> open(const RabbitOptions& options) {
    auto bus = open_rabbitmq(options);
    bus->declare({.name = queue, .exchange = exchange, .bindings = {queue}});
    return bus;
  }

  bool routes(Bus& bus, const std::string& body) {
    return bus.publish(
        std::vector<Message>{{.exchange = exchange, .key = queue, .body = body, .mandatory = true}})[0];
  }

  /// Receives and acknowledges.
  Texts drain(Bus& bus, std::size_t count) {
    const auto deliveries = take(bus, queue, count);
    ack_all(bus, queue, deliveries);
    return bodies_of(deliveries);
  }

  const std::string url = test_broker_url();
  const std::string queue = "test." + new_ulid(0);
  std::string exchange{kDocumentsExchange};
  Endpoint broker;
};

std::string failure_to_open(const RabbitOptions& options) {
  try {
    open_rabbitmq(options);
    return "it opened";
  } catch (const UsageError& error) {
    return error.what();
  }
}

TEST_F(Rabbit, UsesAnExistingQueueAsItIsAndBindsIt) {
  const std::vector arguments{text_entry("x-dead-letter-exchange", "elsewhere")};
  BrokerClient().declare_queue(queue, arguments);
  const auto bus = open({.url = url, .quorum = true});
  EXPECT_TRUE(routes(*bus, "a"));
  EXPECT_EQ(drain(*bus, 1), Texts{"a"});
  EXPECT_NO_THROW(BrokerClient().declare_queue(queue, arguments));
}

TEST_F(Rabbit, MakesQueuesThatAPlainDeclarationMatches) {
  open({.url = url});
  EXPECT_NO_THROW(BrokerClient().declare_queue(queue, {}));
}

TEST_F(Rabbit, AQuorumQueueKeepsAMessageThroughManyDeliveries) {
  const auto bus = open({.url = url, .quorum = true});
  EXPECT_NO_THROW(BrokerClient().declare_queue(
      queue, {text_entry("x-queue-type", "quorum"), number_entry("x-delivery-limit", INT32_MAX)}));
  send_to(*bus, queue, {"a"});
  BrokerClient other;
  for (int i = 0; i < 25; ++i) ASSERT_TRUE(eventually([&] { return other.bounce(queue); }));
  EXPECT_EQ(drain(*bus, 1), Texts{"a"});
}

TEST_F(Rabbit, TakesMoreAheadOnlyWhileMoreIsAskedFor) {
  for (const bool quorum : {false, true}) {
    SCOPED_TRACE(quorum);
    BrokerClient().delete_queue(queue);
    const auto bus = open_rabbitmq({.url = url, .quorum = quorum});
    bus->declare({.name = queue, .prefetch = 4, .extra_prefetch = 20});
    const auto gives_no_more = [&](std::size_t asked) { return bus->receive(queue, asked, 100ms).empty(); };
    for (int round = 0; round < 2; ++round) {
      send_to(*bus, queue, Texts(40, "a"));
      auto held = take(*bus, queue, 4);
      EXPECT_TRUE(gives_no_more(4));
      ASSERT_TRUE(eventually([&] {
        for (auto& delivery : bus->receive(queue, 100, 50ms)) held.push_back(std::move(delivery));
        return held.size() == 24;
      }));
      EXPECT_TRUE(gives_no_more(100));
      EXPECT_TRUE(gives_no_more(2));
      // What the extra consumer brought can still be acknowledged, and makes no room.
      ack_all(*bus, queue, held);
      for (int rest = 16; rest > 0; rest -= 4) {
        held = take(*bus, queue, 4);
        EXPECT_EQ(held.size(), 4U);
        EXPECT_TRUE(gives_no_more(4));
        ack_all(*bus, queue, held);
      }
      EXPECT_EQ(bus->backlog(queue), 0U);
    }
  }
}

TEST_F(Rabbit, ConsumesAgainFromAQueueThatWasDeleted) {
  const auto bus = open({.url = url});
  send_to(*bus, queue, {"held", "buffered"});
  const auto held = take(*bus, queue, 1);
  BrokerClient().delete_queue(queue);
  ASSERT_TRUE(eventually([&] { return routes(*bus, "new"); }));
  const auto fresh = take(*bus, queue, 1);
  EXPECT_EQ(bodies_of(fresh), Texts{"new"});
  EXPECT_NE(fresh.at(0).tag, held.at(0).tag);
}

TEST_F(Rabbit, PublishingRestoresADeletedQueueWithItsBindings) {
  const auto bus = open({.url = url});
  BrokerClient().delete_queue(queue);
  send_to(*bus, queue, {"a", "a", "b"});
  EXPECT_TRUE(routes(*bus, "c"));
  EXPECT_EQ(drain(*bus, 4), (Texts{"a", "a", "b", "c"}));
}

TEST_F(Rabbit, PublishingRestoresADeletedExchangeWithItsBindings) {
  exchange = queue;
  const auto bus = open({.url = url});
  BrokerClient().delete_exchange(exchange);
  EXPECT_TRUE(routes(*bus, "a"));
  EXPECT_EQ(drain(*bus, 1), Texts{"a"});
  BrokerClient().delete_exchange(exchange);
}

TEST_F(Rabbit, ConcurrentCallsEachGetTheirOwnReturns) {
  const auto bus = open({.url = url});
  const auto publish = [&](std::size_t period) {
    std::vector<Message> messages;
    std::vector<bool> routed;
    for (std::size_t i = 0; i < 200; ++i) {
      const bool bound = i % period == 0;
      const bool mandatory = i % 7 != 0;
      messages.push_back(
          {.exchange = exchange, .key = bound ? queue : queue + ".no", .mandatory = mandatory});
      routed.push_back(bound || !mandatory);
    }
    EXPECT_EQ(bus->publish(messages), routed);
  };
  std::vector<std::jthread> callers;
  for (const std::size_t period : {2, 3, 5}) callers.emplace_back(publish, period);
}

TEST_F(Rabbit, AFullQueueIsAnOutage) {
  BrokerClient().declare_queue(queue,
                               {number_entry("x-max-length", 1), text_entry("x-overflow", "reject-publish")});
  const auto bus = open({.url = url});
  send_to(*bus, queue, {"a"});
  EXPECT_THAT([&] { send_to(*bus, queue, {"b"}); }, ThrowsMessage<Unavailable>(HasSubstr("full")));
}

TEST_F(Rabbit, AMessageThatCanNeverGoDoesNotStopTheOthers) {
  const auto bus = open({.url = url});
  const auto expect_refused = [&](Message message, const char* cause) {
    std::vector<Message> messages = {{}, {.key = queue, .body = cause}};
    messages[0] = std::move(message);
    EXPECT_THAT([&] { bus->publish(messages); }, ThrowsMessage<TooLarge>(HasSubstr(cause)));
    EXPECT_EQ(drain(*bus, 1), Texts{cause});
  };
  // Over the default limit of every version.
  expect_refused({.key = queue, .body = std::string((std::size_t{128} << 20U) + 1, 'x')}, "max_message_size");
  expect_refused({.key = std::string(256, 'k')}, "routing key");
  expect_refused({.key = queue, .lineage_header = std::string(200'000, 'x')}, "headers");
  EXPECT_THROW(bus->declare({.name = std::string(256, 'q')}), Invalid);
  EXPECT_TRUE(bus->ready());
}

TEST_F(Rabbit, RecoversFromACutConnection) {
  Proxy proxy(broker);
  const auto bus = open({.url = proxy.url()});
  send_to(*bus, queue, {"a"});
  const auto stale = take(*bus, queue, 1);
  ASSERT_TRUE(eventually([&] { return bus->leads(queue); }));

  proxy.set(Proxy::State::cut);
  ASSERT_TRUE(eventually([&] { return !bus->ready() && !bus->leads(queue); }));
  EXPECT_THROW(send_to(*bus, queue, {"b"}), Unavailable);
  EXPECT_THROW(bus->backlog(queue), Unavailable);
  EXPECT_TRUE(bus->receive(queue, 10, 0ms).empty());

  proxy.set(Proxy::State::open);
  ASSERT_TRUE(eventually([&] { return bus->ready() && bus->leads(queue); }));
  ack_all(*bus, queue, stale);
  const auto again = take(*bus, queue, 1);
  EXPECT_TRUE(again.at(0).redelivered);
  EXPECT_TRUE(routes(*bus, "c"));
  EXPECT_EQ(drain(*bus, 1), Texts{"c"});
}

TEST_F(Rabbit, IsPresentUnderANewNameAfterACutConnection) {
  Proxy proxy(broker);
  const auto bus = open({.url = proxy.url()});
  const auto other = open_rabbitmq({.url = url});
  const std::string before = bus->presence();
  proxy.set(Proxy::State::cut);
  ASSERT_TRUE(eventually([&] { return !other->is_present(before); }));
  EXPECT_THROW(bus->is_present(before), Unavailable);
  proxy.set(Proxy::State::open);
  ASSERT_TRUE(eventually([&] { return bus->ready(); }));
  EXPECT_TRUE(other->is_present(bus->presence()));
}

TEST_F(Rabbit, DeclaresEverythingAgainAfterAnOutage) {
  Proxy proxy(broker);
  const auto bus = open({.url = proxy.url()});
  proxy.set(Proxy::State::cut);
  // Once this fails, the connection that declares is down.
  ASSERT_TRUE(eventually(
      [&] { return testing::Value([&] { bus->backlog(queue); }, testing::Throws<Unavailable>()); }));
  BrokerClient().delete_queue(queue);
  proxy.set(Proxy::State::open);
  ASSERT_TRUE(eventually([&] { return bus->ready(); }));
  EXPECT_TRUE(routes(*open_rabbitmq({.url = url}), "a"));
}

TEST_F(Rabbit, GivesUpAFrozenConnectionAndItsRole) {
  Proxy proxy(broker);
  const auto bus = open({.url = proxy.url(), .heartbeat = 2s});
  const auto rival = open_rabbitmq({.url = url});
  ASSERT_TRUE(eventually([&] { return bus->leads(queue); }));

  proxy.set(Proxy::State::frozen);
  // More than the sockets hold.
  EXPECT_THROW(send_to(*bus, queue, Texts(32, std::string(1'000'000, 'x'))), Unavailable);
  ASSERT_TRUE(eventually([&] { return rival->leads(queue); }));
  EXPECT_FALSE(bus->leads(queue));
  EXPECT_FALSE(bus->ready());

  proxy.set(Proxy::State::open);
  ASSERT_TRUE(eventually([&] { return bus->ready(); }));
  EXPECT_FALSE(bus->leads(queue));
}

TEST_F(Rabbit, ClosesThoughTheBrokerHangs) {
  Proxy proxy(broker);
  // With this heartbeat, only the limit on closing can end the wait.
  auto bus = open({.url = proxy.url(), .heartbeat = 1h});
  proxy.set(Proxy::State::frozen);
  const auto closing = std::async(std::launch::async, [&] { bus.reset(); });
  EXPECT_EQ(closing.wait_for(25s), std::future_status::ready);
}

TEST_F(Rabbit, SaysWhatToFixAndNeverThePassword) {
  Endpoint wrong = broker;
  wrong.password = "wrong-secret";
  const auto refused = failure_to_open({.url = url_of(wrong)});
  EXPECT_THAT(refused, HasSubstr("check the user name and password"));
  EXPECT_THAT(refused, testing::Not(HasSubstr("wrong-secret")));

  wrong = broker;
  wrong.vhost = "missing";
  EXPECT_THAT(failure_to_open({.url = url_of(wrong)}), HasSubstr("check the vhost"));

  wrong = broker;
  wrong.tls = true;
  EXPECT_THAT(failure_to_open({.url = url_of(wrong)}), HasSubstr("check that the port is for amqps"));

  wrong = broker;
  wrong.host = "127.0.0.1";
  const int deaf = bound_socket(wrong.port);
  EXPECT_THAT(failure_to_open({.url = url_of(wrong)}), HasSubstr("check the host and port"));
  close(deaf);
}

TEST_F(Rabbit, TlsChecksTheAuthorityAndTheName) {
  const ScratchFolder folder;
  const std::string by_name = folder.path() / "name.pem";
  const std::string by_address = folder.path() / "address.pem";
  const Proxy named(broker, tls_server_for("DNS:localhost", by_name));
  const Proxy addressed(broker, tls_server_for("IP:127.0.0.1", by_address));

  for (const RabbitOptions& options : {RabbitOptions{.url = named.url("localhost"), .ca_file = by_name},
                                       RabbitOptions{.url = addressed.url(), .ca_file = by_address}}) {
    const auto bus = open(options);
    const Texts bodies = {std::string(6'000'000, 'x'), "a"};
    send_to(*bus, queue, bodies);
    EXPECT_TRUE(drain(*bus, 2) == bodies);
  }
  EXPECT_THAT(failure_to_open({.url = addressed.url(), .ca_file = by_name}), HasSubstr("not trusted"));
  EXPECT_THAT(failure_to_open({.url = addressed.url()}), HasSubstr("not trusted"));
  EXPECT_THAT(failure_to_open({.url = named.url(), .ca_file = by_name}), HasSubstr("IP address mismatch"));
  EXPECT_THAT(failure_to_open({.url = addressed.url("localhost"), .ca_file = by_address}),
              HasSubstr("hostname mismatch"));
  EXPECT_THAT(failure_to_open({.url = named.url(), .ca_file = by_name + ".missing"}),
              HasSubstr("cannot read the CA"));
}

}  // namespace
}  // namespace starflow::rabbitmq::broker_test
