#include "unit/http_transport/fixture.hpp"

namespace starflow {
namespace {

using testing::HasSubstr;
using testing::Not;

HttpResponse streamed(const std::vector<std::string>& chunks) {
  return {.stream = [chunks, next = std::size_t{0}](std::string& chunk) mutable {
    chunk = chunks[next++];
    if (chunk == "throw") throw std::runtime_error("the store has gone");
    return next < chunks.size();
  }};
}

TEST_F(HttpTransport, KeepsAliveAndAnswersPipelinedRequestsInOrder) {
  RawClient client(start());
  EXPECT_EQ(client.ask(get_request("/a%2Fb?c=d+e")).body, "GET /a%2Fb?c=d+e ");
  EXPECT_EQ(client.ask(post_head(3) + "one" + post_head(3, "Connection: close\r\n") + "two").body,
            "POST / one");
  EXPECT_EQ(client.reply().body, "POST / two");
  EXPECT_EQ(client.read_to_end(), "");
}

TEST_F(HttpTransport, ClosesAfterHttp10UnlessAsked) {
  RawClient client(start());
  EXPECT_THAT(client.ask("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").head, HasSubstr("keep-alive"));
  EXPECT_THAT(client.ask("GET / HTTP/1.0\r\n\r\n").head, HasSubstr("Connection: close"));
  EXPECT_EQ(client.read_to_end(), "");
}

TEST_F(HttpTransport, AnswersHeadWithTheLengthAlone) {
  RawClient client(start());
  client.send("HEAD / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
  EXPECT_THAT(client.read_through("\r\n\r\n"), HasSubstr("Content-Length: 7\r\n"));
  EXPECT_EQ(client.read_to_end(), "");
}

TEST_F(HttpTransport, SendsNoBodyWith204) {
  RawClient client(start_answering({.status = 204, .body = "stray"}));
  EXPECT_THAT(client.ask("GET / HTTP/1.0\r\n\r\n").head, Not(HasSubstr("Content-")));
  EXPECT_EQ(client.read_to_end(), "");
}

TEST_F(HttpTransport, LowersHeaderNamesAndIgnoresTrailers) {
  handler_.handle = [](const HttpRequest& request, const Respond& respond) {
    respond(
        {.body = fmt::format("{}|{}|{}", request.header("host"), request.header("origin"), request.body)});
  };
  RawClient client(start());
  EXPECT_EQ(client.ask(kChunkedHead + std::string("2;x=y\r\nab\r\n1\r\nc\r\n0\r\nOrigin: late\r\n\r\n")).body,
            "localhost||abc");
}

TEST_F(HttpTransport, ReadsRequestsThatComeByteByByte) {
  RawClient client(start());
  const std::string chunked = kChunkedHead;
  for (const auto& [request, body] : {std::pair(post_head(2) + "ab", "POST / ab"),
                                      {chunked + "0\r\n\r\n", "POST / "},
                                      {chunked + "1\r\na\r\n2\r\nbc\r\n0\r\n\r\n", "POST / abc"}}) {
    for (const char byte : request) {
      client.send({&byte, 1});
      client.readable_within(1);
    }
    EXPECT_EQ(client.reply().body, body);
  }
}

TEST_F(HttpTransport, AdmitsBeforeAskingForTheBody) {
  handler_.admit = [](const HttpRequest& request) -> std::optional<HttpResponse> {
    if (request.header("authorization").empty()) return http_error(401, "unauthorized", "no key");
    return std::nullopt;
  };
  RawClient client(start());
  expect_error(client.ask(get_request()), 401, "no key");
  EXPECT_EQ(client.ask(post_head(2, "Authorization: x\r\nExpect: 100-continue\r\n")).status, 100);
  EXPECT_EQ(client.ask("ab").body, "POST / ab");
  // The unread body must not pass for the next request.
  expect_error(client.ask(post_head(get_request().size(), "Expect: 100-continue\r\n") + get_request()), 401,
               "no key");
  EXPECT_EQ(client.read_to_end(), "");
}

TEST_F(HttpTransport, RefusesMalformedHttpAndGoesOn) {
  const auto port = start();
  for (const auto& request : std::vector<std::string>{
           "\x16\x03\x01 hello\r\n\r\n", "GET / HTTP/2.0\r\n\r\n", "GET / HTTP/1.1\r\nno colon\r\n\r\n",
           "GET / HTTP/1.1\r\nHost: a\r\nHost: b\r\n\r\n", post_head(1, "Content-Length: 2\r\n"),
           post_head(1, "Transfer-Encoding: chunked\r\n"),
           "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: gzip\r\n\r\n",
           kChunkedHead + std::string("zz\r\n\r\n")}) {
    RawClient client(port);
    expect_error(client.ask(request), 400, "malformed HTTP: ");
    EXPECT_EQ(client.read_to_end(), "");
  }
  RawClient client(port);
  client.send(post_head(5) + "ab");
  client.end_sending();
  expect_error(client.reply(), 400, "cut short");
  EXPECT_EQ(RawClient(port).ask(get_request()).status, 200);
}

TEST_F(HttpTransport, TurnsAThrowOrADroppedRequestInto500) {
  handler_.admit = [](const HttpRequest& request) -> std::optional<HttpResponse> {
    if (request.target == "/admit") throw std::runtime_error("broken");
    return std::nullopt;
  };
  handler_.handle = [](const HttpRequest& request, const Respond&) {
    if (request.target == "/throw") throw std::runtime_error("broken");
  };
  RawClient client(start());
  expect_error(client.ask(get_request("/admit")), 500, "failed");
  expect_error(client.ask(get_request("/throw")), 500, "failed");
  expect_error(client.ask(get_request("/drop")), 500, "without an answer");
}

TEST_F(HttpTransport, HandlesImmediateRequestsOnTheIoThread) {
  std::thread::id io_thread;
  handler_.lane = [&](const HttpRequest& request) {
    io_thread = std::this_thread::get_id();
    return request.target == "/quick" ? Lane::immediate : Lane::ordinary;
  };
  handler_.handle = [&](const HttpRequest&, const Respond& respond) {
    respond({.body = io_thread == std::this_thread::get_id() ? "here" : "worker"});
    respond({.body = "ignored"});
  };
  RawClient client(start());
  EXPECT_EQ(client.ask(get_request("/quick")).body, "here");
  EXPECT_EQ(client.ask(get_request("/slow")).body, "worker");
  server_->stop(0);
}

TEST_F(HttpTransport, KeepsLineBreaksOutOfHeaders) {
  RawClient client(start_answering(
      {.content_type = "a\nEvil: 1",
       .headers = {
           {"Location", "/\r\nEvil: 2"}, {"Evil: 3\r\nA", "b"}, {"content-length", "99"}, {"Good", "yes"}}}));
  EXPECT_THAT(client.ask(get_request()).head,
              AllOf(HasSubstr("\r\nGood: yes\r\n"), Not(HasSubstr("Evil")), Not(HasSubstr("length: 99"))));
}

TEST_F(HttpTransport, StreamsInChunksOrUntilClose) {
  RawClient client(start_answering(streamed({"ab", "", "0123456789"})));
  EXPECT_THAT(client.ask(get_request()).head, HasSubstr("Transfer-Encoding: chunked"));
  EXPECT_EQ(client.read_through("0\r\n\r\n"), "2\r\nab\r\na\r\n0123456789\r\n0\r\n\r\n");
  EXPECT_EQ(client.ask("HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\n").status, 200);
  EXPECT_EQ(client.ask("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").status, 200);
  EXPECT_EQ(client.read_to_end(), "ab0123456789");
  EXPECT_FALSE(client.was_reset);
}

TEST_F(HttpTransport, ResetsTheConnectionWhenAStreamThrows) {
  RawClient client(start_answering(streamed({"ab", "throw"})));
  client.send(get_request());
  EXPECT_THAT(client.read_to_end(), Not(HasSubstr("\r\n0\r\n")));
  EXPECT_TRUE(client.was_reset);
}

}  // namespace
}  // namespace starflow
