#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>

#include <thread>

#include "model/error.hpp"
#include "unit/http_transport/fixture.hpp"

namespace starflow {
namespace {

TEST_F(HttpTransport, RefusesAnOversizedBodyToAClientStillSending) {
  options_.max_request_bytes = 1000;
  const auto port = start();
  EXPECT_EQ(RawClient(port).ask(post_head(1000) + std::string(1000, 'x')).status, 200);
  const std::string huge(std::size_t{16} << 20U, 'x');
  expect_error(RawClient(port).ask(post_head(huge.size()) + huge), 413, "1000 bytes");
  expect_error(RawClient(port).ask(post_head(1001, "Expect: 100-continue\r\n")), 413, "1000 bytes");
  for (const auto* size : {"3e8", "ffffffffffffffff"}) {
    expect_error(RawClient(port).ask(fmt::format("{}1\r\nx\r\n{}\r\n", kChunkedHead, size)), 413,
                 "1000 bytes");
  }
}

TEST_F(HttpTransport, RefusesOversizedHeaders) {
  const auto port = start();
  const std::string filler(40'000, 'x');
  std::string many;
  while (many.size() < filler.size()) many += "A: b\r\n";
  for (const auto& request : {get_request("/" + filler), post_head(0, many), "GET / HTTP/1.1\r\nA: " + filler,
                              kChunkedHead + ("1;" + filler)}) {
    expect_error(RawClient(port).ask(request), 431, "headers exceed");
  }
  EXPECT_EQ(RawClient(port).ask(get_request("/" + filler.substr(10'000))).status, 200);
}

TEST_F(HttpTransport, TurnsAConnectionAwayOnlyIfAllAreBeingAnswered) {
  options_.max_connections = 1;
  RawClient idle(start());
  EXPECT_EQ(idle.ask(get_request()).status, 200);
  RawClient busy(server_->port());
  busy.send(get_request("/later"));
  const auto respond = held_request();
  EXPECT_EQ(idle.read_to_end(), "");
  expect_error(RawClient(server_->port()).ask(get_request()), 503, "too many connections");
  respond({});
  EXPECT_EQ(busy.reply().status, 200);
}

TEST_F(HttpTransport, BoundsTheQueue) {
  options_.workers = 1;
  options_.max_queued = 1;
  std::promise<void> release;
  std::promise<void> queued;
  handler_.lane = [&](const HttpRequest& request) {
    if (request.target == "/queued") queued.set_value();
    return Lane::ordinary;
  };
  handler_.handle = [echo = handler_.handle, released = release.get_future().share()](
                        const HttpRequest& request, const Respond& respond) {
    echo(request, respond);
    released.wait();
  };
  RawClient running(start());
  EXPECT_EQ(running.ask(get_request()).status, 200);
  RawClient waiting(server_->port());
  waiting.send(get_request("/queued"));
  queued.get_future().wait();
  expect_error(running.ask(get_request()), 503, "queued");
  release.set_value();
  EXPECT_EQ(waiting.reply().status, 200);
}

TEST_F(HttpTransport, HoldsLargeBodiesBackUntilEarlierOnesAreAnswered) {
  const std::string large(100'000, 'x');
  options_.max_body_bytes = large.size();
  const auto port = start();
  RawClient holder(port);
  holder.send(post_head(large.size(), "", "/later") + large);
  const auto respond = held_request();
  RawClient next(port);
  const std::jthread sending([&] { next.send(post_head(large.size()) + large); });
  EXPECT_EQ(RawClient(port).ask(post_head(2) + "12").status, 200);
  EXPECT_FALSE(next.readable_within(100));
  respond({});
  EXPECT_EQ(holder.reply().status, 200);
  EXPECT_EQ(next.reply().status, 200);
}

TEST_F(HttpTransport, RefusesABodyForWhichNoRoomComes) {
  const std::string large(100'000, 'x');
  options_.max_body_bytes = large.size();
  options_.body_timeout = 1000;
  RawClient holder(start());
  holder.send(post_head(large.size(), "", "/later") + large);
  const auto respond = held_request();
  expect_error(RawClient(server_->port()).ask(post_head(large.size()) + large), 503, "buffered");
}

TEST_F(HttpTransport, ClosesIdleConnections) {
  options_.idle_timeout = 20;
  EXPECT_EQ(RawClient(start()).read_to_end(), "");
}

TEST_F(HttpTransport, TimesOutClientsThatTrickle) {
  const auto expect_timeout = [&](const std::string& opening, const std::string& cause) {
    RawClient client(start());
    client.send(opening);
    while (!client.readable_within(5)) client.send("x");
    expect_error(client.reply(), 408, cause);
  };
  options_.body_timeout = 50;
  expect_timeout(post_head(1'000'000), "body");
  options_.header_timeout = 50;
  expect_timeout("GET /", "headers");
}

TEST_F(HttpTransport, LetsASteadyUploadOutlastTheTimeout) {
  options_.body_timeout = 400;
  const std::string piece(std::size_t{64} << 10U, 'x');
  constexpr std::size_t kPieces = 30;
  // A stall of this machine is a real time-out, so the upload is tried again with more room.
  for (int status = 0; status != 200; options_.body_timeout *= 2) {
    ASSERT_LT(options_.body_timeout, 10'000);
    RawClient client(start());
    client.send(post_head(kPieces * piece.size()));
    for (std::size_t i = 0; i < kPieces && !client.readable_within(options_.body_timeout / 20); ++i)
      client.send(piece);
    status = client.reply().status;
  }
}

TEST_F(HttpTransport, StopsStreamingToAClientThatDoesNotRead) {
  options_.write_timeout = 50;
  RawClient client(start());
  client.send(get_request("/later"));
  auto witness = std::make_shared<std::promise<void>>();
  const auto stream_dropped = witness->get_future();
  held_request()({.stream = [witness = std::move(witness)](std::string& chunk) {
    chunk.assign(65536, 'x');
    return true;
  }});
  EXPECT_EQ(stream_dropped.wait_for(std::chrono::milliseconds(kPatience)), std::future_status::ready);
}

TEST_F(HttpTransport, StopLetsRequestsInFlightFinish) {
  const auto port = start();
  RawClient idle(port);
  EXPECT_EQ(idle.ask(get_request()).status, 200);
  RawClient busy(port);
  busy.send(get_request("/later"));
  const auto respond = held_request();
  const std::jthread stopper([&] { server_->stop(2 * kPatience); });
  EXPECT_EQ(idle.read_to_end(), "");
  respond({.body = "done"});
  const auto reply = busy.reply();
  EXPECT_EQ(reply.body, "done");
  EXPECT_THAT(reply.head, testing::HasSubstr("Connection: close"));
}

TEST_F(HttpTransport, RespondIsSafeAfterTheServerHasGoneAndThePortIsFree) {
  options_.port = start();
  EXPECT_EQ(RawClient(options_.port).ask("GET / HTTP/1.0\r\n\r\n").status, 200);
  RawClient client(options_.port);
  client.send(get_request("/later"));
  const auto respond = held_request();
  server_.reset();
  respond({});
  EXPECT_EQ(client.read_to_end(), "");
  EXPECT_EQ(RawClient(start()).ask(get_request()).status, 200);
}

TEST_F(HttpTransport, SaysWhyItCannotListen) {
  options_.port = start();
  EXPECT_THAT([&] { HttpServer(options_, handler_); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("choose another")));
  options_.host = "192.0.2.1";
  EXPECT_THAT([&] { HttpServer(options_, handler_); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("address of this machine")));
}

TEST_F(HttpTransport, ListensOnAHostName) {
  options_.host = "localhost";
  EXPECT_EQ(RawClient(start()).ask(get_request()).status, 200);
}

TEST_F(HttpTransport, ServesIpv6) {
  options_.host = "[::1]";
  try {
    start();
  } catch (const UsageError& error) {
    ASSERT_THAT(error.what(), testing::HasSubstr("[::1] port"));
    GTEST_SKIP() << error.what();
  }
  EXPECT_EQ(RawClient(server_->port(), "::1").ask(get_request()).status, 200);
}

TEST_F(HttpTransport, SocketsDoNotDelay) {
  RawClient client(start());
  EXPECT_EQ(client.ask(get_request()).status, 200);
  int no_delay = 0;
  for (int descriptor = 0; descriptor < 256; ++descriptor) {
    sockaddr_in local{};
    socklen_t size = sizeof local;
    if (getsockname(descriptor, reinterpret_cast<sockaddr*>(&local), &size) != 0) continue;
    if (ntohs(local.sin_port) != server_->port()) continue;
    int flag = 0;
    size = sizeof flag;
    getsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &flag, &size);
    no_delay += flag;
  }
  EXPECT_EQ(no_delay, 1);
}

TEST_F(HttpTransport, AcceptsAgainAfterRunningOutOfDescriptors) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's type checks need descriptors of their own";
#endif
  // The I/O thread is held until the descriptors have run out.
  std::promise<void> exhausted;
  handler_.lane = [ready = exhausted.get_future().share(), this](const HttpRequest& request) {
    if (request.target == "/hold") later_.set_value({});
    ready.wait();
    return Lane::immediate;
  };
  RawClient first(start());
  first.send(get_request("/hold"));
  held_request();
  RawClient second(server_->port());
  second.send(get_request());
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit few{3, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  exhausted.set_value();
  const bool served_meanwhile = first.readable_within(kPatience);
  const bool accepted_early = second.readable_within(120);
  setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_TRUE(served_meanwhile);
  EXPECT_FALSE(accepted_early);
  EXPECT_EQ(second.reply().status, 200);
}

}  // namespace
}  // namespace starflow
