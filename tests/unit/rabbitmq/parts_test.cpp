// The parts that need no broker.
#include <gmock/gmock.h>

#include "backends/rabbitmq/confirms.hpp"
#include "backends/rabbitmq/endpoint.hpp"
#include "backends/rabbitmq/frames.hpp"
#include "backends/rabbitmq/inbox.hpp"
#include "model/error.hpp"

namespace starflow::rabbitmq::parts_test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using Tags = std::vector<std::uint64_t>;
using Acks = std::vector<Ack>;

std::shared_ptr<Batch> expected(Confirms& confirms, std::size_t count) {
  auto batch = std::make_shared<Batch>(count);
  for (std::size_t i = 0; i < count; ++i) confirms.expect(batch, i, i);
  return batch;
}

std::vector<Fate> fates_of(const Batch& batch) {
  EXPECT_EQ(batch.unsettled, 0U);
  std::vector<Fate> fates;
  for (const auto& verdict : batch.verdicts) fates.push_back(verdict.fate);
  return fates;
}

TEST(Confirms, ComeInAnyOrderAndAcrossBatches) {
  Confirms confirms;
  const auto first = expected(confirms, 2);
  const auto second = expected(confirms, 3);
  confirms.mark_returned(4);
  confirms.confirm(4, false, true);
  confirms.confirm(4, false, false);
  confirms.confirm(2, false, false);
  EXPECT_EQ(confirms.waiting_since(), first->began_at);
  confirms.confirm(4, true, true);
  EXPECT_EQ(fates_of(*first), (std::vector{Fate::taken, Fate::rejected}));
  EXPECT_EQ(second->unsettled, 1U);
  confirms.confirm(5, false, true);
  EXPECT_EQ(fates_of(*second), (std::vector{Fate::taken, Fate::returned, Fate::taken}));
  EXPECT_EQ(confirms.waiting_since(), Instant::max());
}

TEST(Confirms, LateAnswersForAbandonedMessagesSettleNoOthers) {
  Confirms confirms;
  const auto abandoned = expected(confirms, 2);
  confirms.abandon(
      [](std::size_t bytes) { return Verdict{bytes > 0 ? Fate::too_large : Fate::interrupted}; });
  EXPECT_EQ(fates_of(*abandoned), (std::vector{Fate::interrupted, Fate::too_large}));
  const auto later = expected(confirms, 1);
  confirms.mark_returned(1);
  confirms.confirm(2, true, true);
  EXPECT_EQ(later->unsettled, 1U);
  confirms.confirm(3, true, true);
  EXPECT_EQ(fates_of(*later), std::vector{Fate::taken});
}

TEST(Inbox, CoalescesOnlyBelowTheOldestDeliveryInWork) {
  std::atomic<std::size_t> held = 0;
  Inbox inbox(held);
  for (std::uint64_t tag = 1; tag <= 7; ++tag) inbox.add({.tag = tag});
  inbox.settle(Tags{5, 2, 1, 2, 99});
  EXPECT_EQ(inbox.take_acks(), (Acks{{2, true}, {5, false}}));
  inbox.settle(Tags{4, 3, 5});
  EXPECT_EQ(inbox.take_acks(), (Acks{{4, true}}));
  inbox.settle(Tags{7, 6});
  EXPECT_EQ(inbox.take_acks(), (Acks{{7, true}}));
  EXPECT_EQ(inbox.take_acks(), Acks{});
}

TEST(Inbox, ForgetsADeadChannel) {
  std::atomic<std::size_t> held = 0;
  Inbox inbox(held);
  for (std::uint64_t tag = 1; tag <= 3; ++tag) inbox.add({.tag = tag});
  inbox.settle(Tags{1});
  inbox.reset();
  inbox.add({.tag = 1});
  inbox.settle(Tags{1, 2, 3});
  EXPECT_EQ(inbox.take_acks(), Acks{});
  const auto taken = inbox.take(10, 0ms);
  ASSERT_EQ(taken.size(), 1U);
  EXPECT_EQ(taken[0].tag, 4U);
  inbox.settle(Tags{4});
  EXPECT_EQ(inbox.take_acks(), (Acks{{1, true}}));
}

TEST(Backoff, DoublesToALimitAndStartsOverAfterCalm) {
  Backoff backoff;
  Instant now = Instant() + 1h;
  for (const auto delay : {50ms, 100ms, 200ms, 400ms, 800ms, 1600ms, 2000ms, 2000ms}) {
    EXPECT_EQ(backoff.after_failure(now), now + delay);
    now += delay;
  }
  EXPECT_EQ(backoff.after_failure(now + 1min), now + 1min + 50ms);
}

std::string deliver_frame() {
  FrameWriter writer;
  amqp_basic_deliver_t deliver{.delivery_tag = 7, .routing_key = bytes_of("key")};
  writer.method(1, AMQP_BASIC_DELIVER_METHOD, &deliver);
  return std::string(writer.unsent());
}

std::vector<Delivery> read_bytewise(std::string_view bytes) {
  std::vector<Delivery> deliveries;
  FrameReader reader([&](Incoming& incoming) {
    if (incoming.method == AMQP_BASIC_DELIVER_METHOD) deliveries.push_back(incoming.delivery);
  });
  for (const char& byte : bytes) reader.feed({&byte, 1});
  return deliveries;
}

TEST(Frames, AMessageSurvivesAnySplitting) {
  FrameWriter writer;
  writer.limit_frames(4096);
  const Message message{.body = std::string(9000, 'x'), .type = "url", .lineage_header = "{}"};
  writer.message(1, message, true, 3);
  // The reader passes over the publish method, and gives its content to the delivery.
  const auto deliveries = read_bytewise(deliver_frame() + std::string(writer.unsent()));
  ASSERT_EQ(deliveries.size(), 1U);
  EXPECT_EQ(deliveries[0].tag, 7U);
  EXPECT_EQ(deliveries[0].message.body, message.body);
  EXPECT_EQ(deliveries[0].message.type, "url");
  EXPECT_EQ(deliveries[0].message.lineage_header, "{}");
}

TEST(Frames, UnreadablePropertiesDoNotStopADelivery) {
  // A header of the unknown kind "?", then a body of two bytes.
  const auto content =
      "\2\0\1\0\0\0\x15\0\x3C\0\0\0\0\0\0\0\0\0\2\x20\0\0\0\0\3\1k?\xCE"
      "\3\0\1\0\0\0\2{}\xCE"s;
  EXPECT_EQ(read_bytewise(deliver_frame() + content).at(0).message.body, "{}");
}

TEST(Frames, OtherProtocolsAreRefused) {
  EXPECT_THROW(read_bytewise("HTTP/1.1 400 Bad Request\r\n"), Lost);
  EXPECT_THROW(read_bytewise("\1\0\0\xFF\xFF\xFF\xFF."s), Lost);
}

TEST(Endpoint, ReadsAUrlAndNeverShowsItsPassword) {
  const auto endpoint = endpoint_of({.url = "amqps://ann:p%40ss@broker.test/lab"});
  EXPECT_EQ(endpoint.password, "p@ss");
  EXPECT_EQ(endpoint.loggable(), "amqps://ann@broker.test:5671/lab");
  EXPECT_EQ(endpoint_of({.url = "amqp://broker.test/"}).vhost, "/");
  EXPECT_EQ(loggable_amqp_url("amqp://ann:secret@[2001:db8::1]:99"), "amqp://ann@[2001:db8::1]:99/");
  for (const char* url : {"", "http://ann:secret@broker.test", "amqp://ann:se@cret@broker.test",
                          "amqp://ann:12/secret@broker.test", "amqp://ann:secret"}) {
    EXPECT_THROW(endpoint_of({.url = url}), UsageError) << url;
    EXPECT_EQ(loggable_amqp_url(url), "(a malformed URL)");
  }
  EXPECT_THROW(endpoint_of({.url = "amqp://broker.test", .ca_file = "ca.pem"}), UsageError);
  EXPECT_THROW(endpoint_of({.url = "amqp://broker.test", .heartbeat = 0s}), UsageError);
}

}  // namespace
}  // namespace starflow::rabbitmq::parts_test
