#include <future>
#include <set>

#include "model/hash.hpp"
#include "ports/calls.hpp"
#include "ports/contract.hpp"

namespace starflow::bus_contract {
namespace {

using namespace port_calls;
using namespace std::chrono_literals;

std::string fresh_name() { return "test." + new_ulid(0); }

std::string declared(Bus& bus, std::size_t prefetch = 256) {
  auto name = fresh_name();
  bus.declare({.name = name, .prefetch = prefetch});
  return name;
}

Message on_documents(const std::string& key, const std::string& body, bool mandatory = false) {
  return {.exchange = std::string(kDocumentsExchange), .key = key, .body = body, .mandatory = mandatory};
}

TEST_P(BusContract, DeliversExactBytesToTheNamedQueueOnly) {
  const auto queue = declared(*port);
  const auto other = declared(*port);
  const Texts bodies = {"{}", "", {"\0\xFF", 2}, "é", std::string(1'000'000, 'x')};
  send_to(*port, queue, bodies);
  const auto deliveries = take(*port, queue, bodies.size());
  EXPECT_TRUE(sorted(bodies_of(deliveries)) == sorted(bodies));
  for (const auto& delivery : deliveries) EXPECT_FALSE(delivery.redelivered);
  EXPECT_TRUE(port->receive(other, 10, 0ms).empty());
  EXPECT_TRUE(port->receive(queue, 10, 20ms).empty());
  EXPECT_TRUE(port->publish({}).empty());
  EXPECT_TRUE(port->ready());
}

TEST_P(BusContract, KeepsAMessageForAQueueThatNobodyDeclared) {
  const auto queue = fresh_name();
  EXPECT_EQ(factory->open()->publish(std::vector<Message>{{.key = queue, .body = "a", .mandatory = true}}),
            std::vector{true});
  port->declare({.name = queue});
  port->declare({.name = queue});
  EXPECT_EQ(bodies_of(take(*port, queue, 1)), Texts{"a"});
}

TEST_P(BusContract, GivesNoMoreThanAskedForAndNeverReusesATag) {
  const auto queue = declared(*port);
  std::set<std::uint64_t> tags;
  for (int round = 0; round < 3; ++round) {
    send_to(*port, queue, {"a", "b", "c"});
    for (const std::size_t count : {2, 1}) {
      const auto deliveries = take(*port, queue, count);
      EXPECT_EQ(deliveries.size(), count);
      for (const auto& delivery : deliveries) tags.insert(delivery.tag);
      ack_all(*port, queue, deliveries);
    }
  }
  EXPECT_EQ(tags.size(), 9U);
}

TEST_P(BusContract, AskingForNothingTakesNothing) {
  const auto queue = declared(*port);
  send_to(*port, queue, {"a", "b"});
  EXPECT_EQ(bodies_of(take(*port, queue, 1)), Texts{"a"});
  EXPECT_TRUE(port->receive(queue, 0, 0ms).empty());
  EXPECT_EQ(bodies_of(take(*port, queue, 1)), Texts{"b"});
}

TEST_P(BusContract, EndsABatchThatGrowsLarge) {
  const auto queue = declared(*port);
  send_to(*port, queue, Texts(5, std::string(kReceiveBytes / 3 + 1, 'x')));
  std::size_t received = 0;
  EXPECT_TRUE(eventually([&] {
    const auto deliveries = port->receive(queue, 100, 50ms);
    EXPECT_LT(deliveries.size(), 5U);
    ack_all(*port, queue, deliveries);
    received += deliveries.size();
    return received == 5;
  }));
}

TEST_P(BusContract, WakesAWaitingReceiver) {
  const auto queue = declared(*port);
  const auto other = factory->open();
  for (Bus* sender : {port.get(), other.get()}) {
    // Longer than the test may run, so that only waking can pass.
    auto waiting = std::async(std::launch::async, [&] { return port->receive(queue, 10, 1h); });
    EXPECT_EQ(waiting.wait_for(20ms), std::future_status::timeout);
    send_to(*sender, queue, {"a"});
    EXPECT_EQ(bodies_of(waiting.get()), Texts{"a"});
  }
}

TEST_P(BusContract, DeliversAgainWhatAGoneConsumerDidNotAcknowledge) {
  const auto queue = declared(*port);
  send_to(*port, queue, {"a", "b", "c"});
  const auto first = take(*port, queue, 3);
  ASSERT_EQ(first.size(), 3U);
  port->ack(queue, std::vector{first[1].tag, first[1].tag});
  port->ack(queue, std::vector{first[1].tag});

  const auto heir = factory->open();
  heir->declare({.name = queue});
  EXPECT_TRUE(heir->receive(queue, 10, 20ms).empty());
  port.reset();
  const auto again = take(*heir, queue, 2);
  EXPECT_EQ(sorted(bodies_of(again)), sorted(bodies_of({first[0], first[2]})));
  for (const auto& delivery : again) EXPECT_EQ(delivery.redelivered, heir->shared());
  EXPECT_TRUE(heir->receive(queue, 10, 20ms).empty());
}

TEST_P(BusContract, IgnoresTheTagsOfAConnectionThatIsGone) {
  const auto queue = declared(*port);
  send_to(*port, queue, {"a"});
  const auto stale = take(*port, queue, 1);
  port = factory->open();
  port->declare({.name = queue});
  ack_all(*port, queue, stale);
  EXPECT_EQ(bodies_of(take(*port, queue, 1)), Texts{"a"});
}

TEST_P(BusContract, CountsTheMessagesThatWait) {
  EXPECT_EQ(port->backlog(fresh_name()), 0U);
  const auto queue = declared(*port, 2);
  send_to(*port, queue, Texts(5, "a"));
  EXPECT_TRUE(eventually([&] { return port->backlog(queue) == 5; }));
  for (const std::size_t left : {3, 1}) {
    const auto deliveries = take(*port, queue, 2);
    EXPECT_TRUE(eventually([&] { return port->backlog(queue) == left; }));
    ack_all(*port, queue, deliveries);
  }
  ack_all(*port, queue, take(*port, queue, 1));
  EXPECT_TRUE(eventually([&] { return port->backlog(queue) == 0; }));
}

TEST_P(BusContract, OneConnectionHoldsARoleUntilItEnds) {
  const auto role = fresh_name();
  const auto rival = factory->open();
  ASSERT_TRUE(eventually([&] { return port->leads(role); }));
  EXPECT_FALSE(rival->leads(role));
  EXPECT_TRUE(port->leads(role));
  EXPECT_TRUE(eventually([&] { return rival->leads(role + ".other"); }));
  port.reset();
  EXPECT_TRUE(eventually([&] { return rival->leads(role); }));
}

TEST_P(BusContract, APresenceLastsUntilItsConnectionEnds) {
  const auto other = factory->open();
  const std::string first = port->presence();
  ASSERT_EQ(first.empty(), !port->shared());
  if (first.empty()) return;
  EXPECT_EQ(port->presence(), first);
  EXPECT_NE(other->presence(), first);
  EXPECT_TRUE(port->is_present(first));
  EXPECT_TRUE(other->is_present(first));
  port.reset();
  EXPECT_TRUE(eventually([&] { return !other->is_present(first); }));
}

TEST_P(BusContract, StopsReceivingButStillPublishesAndAcknowledges) {
  const auto queue = declared(*port);
  send_to(*port, queue, {"before"});
  const auto held = take(*port, queue, 1);
  auto waiting = std::async(std::launch::async, [&] { return port->receive(queue, 10, 1h); });
  port->stop_receiving();
  EXPECT_TRUE(waiting.get().empty());
  send_to(*port, queue, {"after"});
  EXPECT_TRUE(port->receive(queue, 10, 1h).empty());
  ack_all(*port, queue, held);

  port = factory->open();
  port->declare({.name = queue});
  EXPECT_EQ(bodies_of(take(*port, queue, 1)), Texts{"after"});
  EXPECT_TRUE(port->receive(queue, 10, 20ms).empty());
}

TEST_P(BusContract, KnowsWhetherAnotherProcessConsumesAQueue) {
  const auto queue = declared(*port);
  const auto observer = factory->open();
  EXPECT_FALSE(observer->has_consumers(queue));
  send_to(*port, queue, {"one"});
  take(*port, queue, 1);
  EXPECT_TRUE(observer->has_consumers(queue));
  port.reset();
  EXPECT_TRUE(eventually([&] { return !observer->has_consumers(queue); }));
}

TEST_P(BusContract, RoutesByTopicOnlyIfShared) {
  const auto stem = fresh_name();
  const std::string documents(kDocumentsExchange);
  port->declare({.name = stem + ".one", .exchange = documents, .bindings = {stem + ".a.*"}});
  port->declare({.name = stem + ".any", .exchange = documents, .bindings = {stem + ".a.#", stem + ".*.b"}});
  const bool shared = port->shared();
  const std::vector<Message> messages = {
      on_documents(stem + ".a.b", "both", true),
      on_documents(stem + ".c", "lost", true),
      on_documents(stem + ".c", "lost"),
      on_documents(stem + ".a", "any", true),
      {.exchange = std::string(kEventsExchange), .key = stem + ".a.b", .body = "lost", .mandatory = true}};
  EXPECT_EQ(factory->open()->publish(messages), (std::vector{shared, false, true, shared, false}));
  if (shared) {
    EXPECT_EQ(bodies_of(take(*port, stem + ".one", 1)), Texts{"both"});
    EXPECT_EQ(sorted(bodies_of(take(*port, stem + ".any", 2))), (Texts{"any", "both"}));
  }
  EXPECT_TRUE(port->receive(stem + ".one", 10, 20ms).empty());
  EXPECT_TRUE(port->receive(stem + ".any", 10, 20ms).empty());
}

TEST_P(BusContract, ASharedBusCarriesPropertiesAndKeepsToThePrefetch) {
  if (!port->shared()) GTEST_SKIP() << "this bus is not shared";
  const auto queue = fresh_name();
  port->declare(
      {.name = queue, .exchange = std::string(kDocumentsExchange), .bindings = {queue}, .prefetch = 1});
  const Message full{
      std::string(kDocumentsExchange), queue, "{}", "url", "id-1", "sha256:00", R"({"hop":2})"};
  const auto fields = [](const Message& message) {
    return Texts{message.exchange,   message.key,         message.body,          message.type,
                 message.message_id, message.sent_header, message.lineage_header};
  };
  const std::vector<Message> messages = {full, on_documents(queue, "bare")};
  port->publish(messages);
  for (const auto& message : messages) {
    const auto deliveries = take(*port, queue, 1);
    EXPECT_EQ(fields(deliveries.at(0).message), fields(message));
    EXPECT_TRUE(port->receive(queue, 10, 20ms).empty());
    ack_all(*port, queue, deliveries);
  }
}

}  // namespace
}  // namespace starflow::bus_contract
