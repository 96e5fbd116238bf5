// An actor on the web says what to ask and reads the replies. Its host does the waiting, the paying and the
// keeping.
#pragma once

#include "model/time.hpp"
#include "net/web_client.hpp"
#include "starflow/actor.hpp"

namespace starflow {

struct Question {
  WebRequest request;
  /// Its host is the step's subject and no service, so the scope holds for it.
  bool is_to_subject = false;
  bool follows_redirects = true;
  /// For how long this process may answer it with a reply that it has had.
  Millis reusable_for = 0;
};

/// One step's requests, one after another. Any call may throw what an actor may, and KeyRefused.
class Inquiry {
 public:
  virtual ~Inquiry() = default;
  /// Nothing once it has asked all.
  virtual std::optional<Question> next() = 0;
  /// The reply to the last question, with keys hidden. It throws unless that is an answer worth keeping.
  virtual void take(const WebReply& reply) = 0;
  virtual void finish() {}
};

/// Used from one thread.
class WebService {
 public:
  explicit WebService(WebClient::Rules given) : rules(std::move(given)) {}
  virtual ~WebService() = default;
  /// Both must outlive the inquiry.
  virtual std::unique_ptr<Inquiry> begin(Context& step) = 0;

  WebClient::Rules rules;
};

struct KeyRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws if no reply came, if it says to wait, or if it is too large.
void require_reply(const WebReply& reply);
/// Throws unless the status is 2xx too.
void require_success(const WebReply& reply);
/// "status 403: Forbidden"
std::string describe_reply(const WebReply& reply);
/// Throws a retryable Failure if it is not JSON, as a page of a service that is down is not.
json::value json_in(const WebReply& reply);

/// The request that a link or a redirect in the reply to `from` leads to. The key, which is hidden in `link`,
/// goes to no other origin. Throws a permanent Failure.
WebRequest led_on(const WebRequest& from, const std::string& link, int status, const std::string& key);

}  // namespace starflow
