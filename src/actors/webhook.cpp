#include "actors/webhook.hpp"

#include <fmt/core.h>

#include "hosts/inquiry.hpp"
#include "model/json.hpp"
#include "model/lookup.hpp"
#include "net/web_options.hpp"

namespace starflow {
namespace {

class Posting final : public Inquiry {
 public:
  explicit Posting(WebRequest request) : request_(std::move(request)) {}

  std::optional<Question> next() override {
    // Most redirects turn a POST into a GET, which would succeed and deliver nothing.
    return std::exchange(is_sent_, true)
               ? std::nullopt
               : std::optional(Question{.request = request_, .follows_redirects = false});
  }

  void take(const WebReply& reply) override {
    if (reply.status == 401 || reply.status == 403)
      throw KeyRefused("the receiver refuses it, with " + describe_reply(reply));
    // Its body does not matter.
    if (reply.status / 100 != 2) require_success(reply);
  }

 private:
  WebRequest request_;
  bool is_sent_ = false;
};

class Webhook final : public WebService {
 public:
  Webhook(const ActorOptions& options, const std::string& key)
      : WebService(web_rules(options, 1 << 16)),
        request_{url_option(options, "url"), {"Content-Type: application/json"}} {
    if (!key.empty()) request_.headers.push_back("Authorization: Bearer " + key);
  }

  std::unique_ptr<Inquiry> begin(Context& step) override {
    WebRequest request = request_;
    request.headers.push_back(fmt::format("Idempotency-Key: {}", step.step()));
    request.body = to_json(subject_of(step));
    return std::make_unique<Posting>(std::move(request));
  }

 private:
  WebRequest request_;
};

}  // namespace

LocalActor webhook() {
  LocalActor actor(
      {.name = "webhook", .enabled = false, .concurrency = 4, .timeout = std::chrono::seconds(30)},
      Contacts::third_party);
  const auto open = [](const Document& values, const std::string& key) {
    const ActorOptions options(values, "webhook");
    options.allow_only(with_web_options({"url", "key_file"}));
    return std::make_unique<Webhook>(options, key);
  };
  actor.web = {.open = open, .key = KeyNeed::optional};
  actor.is_on_the_web = true;
  return actor;
}

}  // namespace starflow
