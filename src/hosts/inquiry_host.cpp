#include "hosts/inquiry_host.hpp"

#include <fmt/core.h>

#include <map>

#include "hosts/chore.hpp"
#include "hosts/mailbox.hpp"
#include "hosts/paid_replies.hpp"
#include "hosts/service_key.hpp"
#include "hosts/signal.hpp"
#include "model/actor_keys.hpp"
#include "model/utf8.hpp"

namespace starflow {
namespace {

// It looks for replies after a fifth of the time that nothing has happened, within these bounds.
constexpr Chore::Pause kShortestInquiryTick = std::chrono::microseconds(200);
constexpr Chore::Pause kLongestInquiryTick = std::chrono::milliseconds(20);

class InquiryHost final : public Runtime {
  using Instant = std::chrono::steady_clock::time_point;

 public:
  InquiryHost(const LocalActor& actor, const WebKind& kind, const Surroundings& around, std::size_t capacity,
              Done done)
      : concurrency_(actor.concurrency),
        gap_(static_cast<std::int64_t>(actor.rate > 0 ? std::min(1e9 / actor.rate, 1e17) : 0)),
        pays_for_each_request_(kind.pays_for_each_request),
        key_(read_key(actor)),
        service_(kind.open(actor.options, key_)),
        client_(rules_for(actor, service_->rules)),
        gate_(around.gate),
        replies_{actor.name, kind.cache, {around.store, around.clock}, {nullptr, around.clock}},
        mailbox_(capacity),
        done_(std::move(done)) {}
  InquiryHost(const InquiryHost&) = delete;
  InquiryHost& operator=(const InquiryHost&) = delete;
  ~InquiryHost() override { stop(now()); }

  bool tell(std::shared_ptr<Task> task) override {
    const bool taken = mailbox_.push(std::move(task));
    chore_.wake();
    return taken;
  }

  void close() override {
    closed_ = true;
    mailbox_.close();
  }

  void stop(Instant deadline) override {
    deadline_ = deadline;
    close();
    chore_.wake();
    while (!landed_.wait_for(std::chrono::hours(1))) {
    }
    chore_.stop();
  }

 private:
  struct Flight {
    std::shared_ptr<Task> task;
    std::unique_ptr<Inquiry> inquiry;
    std::optional<StepReplies> replies;
    /// What is to be asked now. It may be where the inquiry's question has been redirected to.
    std::optional<Question> question;
    int redirects = 0;
    /// No kept reply answers it.
    bool must_ask = false;
    bool is_sent = false;
    bool has_paid = false;
  };

  static Instant now() { return std::chrono::steady_clock::now(); }

  static WebClient::Rules rules_for(const LocalActor& actor, WebClient::Rules rules) {
    rules.timeout =
        std::chrono::milliseconds(std::min<Millis>(seconds_to_millis(actor.timeout.count()), 86'400'000));
    rules.sends_once = !actor.quotas.empty();
    return rules;
  }

  Chore::Pause take_turn() {
    for (WebReply& reply : flights_.empty() ? std::vector<WebReply>() : client_.collect({}))
      attend(reply.tag, [&](Flight& flight) { return land(flight, std::move(reply)), true; });
    may_go_on_ = false;
    for (auto& task : mailbox_.try_take(closed_ ? 0 : concurrency_ - flights_.size()))
      flights_[++last_tag_].task = std::move(task);
    for (auto next = flights_.begin(); next != flights_.end();) {
      const std::size_t tag = (next++)->first;
      attend(tag, [&](Flight& flight) { return advance(tag, flight); });
    }
    if (closed_ && (flights_.empty() || now() >= deadline_.load())) {
      while (!flights_.empty()) remove(flights_.begin()->first);
      return landed_.raise(), Chore::kUntilWoken;
    }
    return may_go_on_ ? Chore::Pause::zero() : flights_.empty() ? Chore::kUntilWoken : time_to_wait();
  }

  Chore::Pause time_to_wait() const {
    const Chore::Pause tick =
        std::clamp((now() - last_event_) / 5, kShortestInquiryTick, kLongestInquiryTick);
    const Chore::Pause to_turn = next_turn_ - now();
    return to_turn > Chore::Pause::zero() ? std::min(to_turn, tick) : tick;
  }

  // Gives the task back unless `work` returns true.
  void attend(std::size_t tag, const std::function<bool(Flight&)>& work) {
    Flight& flight = flights_.at(tag);
    // What has been sent is paid for, so its reply is waited for.
    if (closed_ && !flight.is_sent && (flight.question || !flight.inquiry)) return void(remove(tag));
    Task& task = *flight.task;
    try {
      if (work(flight)) return;
    } catch (const Unavailable&) {
      // It is put off, at no cost.
    } catch (const RetryAfter& pause) {
      task.hold(gate_->pause(pause.what(), pause.wait().count()));
    } catch (const KeyRefused& refusal) {
      // Since it was last refused the key has served for others, so the fault is this input's.
      if (task.was_refused() && key_has_served_) {
        fail(flight, Failure::permanent(fmt::format("for this input alone, {}", refusal.what())));
      } else {
        key_has_served_ = false;
        task.hold(gate_->refuse_key(refusal.what()));
      }
    } catch (const Failure& failure) {
      fail(flight, failure);
    } catch (const std::exception& error) {
      fail(flight, Failure::retryable(error.what()));
    }
    done_(remove(tag));
  }

  static void fail(Flight& flight, const Failure& failure) {
    auto& replies = flight.replies;
    try {
      if (replies) replies->after_failure(!failure.retry() || flight.task->is_last_attempt());
    } catch (const Unavailable&) {
      return;
    }
    // The cursor in a reply that was kept may have expired, and the next attempt asks from the start.
    flight.task->finish(
        replies && replies->has_recalled() && flight.question ? Failure::retryable(failure.what()) : failure);
  }

  std::shared_ptr<Task> remove(std::size_t tag) {
    const auto entry = flights_.extract(tag);
    const Flight& flight = entry.mapped();
    if (flight.is_sent) client_.cancel(tag);
    may_go_on_ = true;
    return flight.task;
  }

  // As far as it gets without waiting. False once the task has ended.
  bool advance(std::size_t tag, Flight& flight) {
    Context& step = flight.task->context();
    if (!flight.inquiry && !flight.task->admit()) return false;
    StepReplies& replies = flight.replies ? *flight.replies
                                          : flight.replies.emplace(replies_, std::string(step.step()),
                                                                   !flight.task->needs_fresh_replies());
    if (!flight.inquiry) flight.question = (flight.inquiry = service_->begin(step))->next();
    if (step.stop_requested()) throw Failure::retryable("it was told to stop");
    if (flight.is_sent) return true;
    while (flight.question && !flight.must_ask) {
      if (flight.redirects == 0 && !replies.begin(*flight.question)) return true;
      const auto reply = replies.recall(flight.question.value_or(Question()).request);
      flight.must_ask = !reply;
      if (reply) go_on_from(flight, *reply);
    }
    if (flight.question) return send(tag, flight, *flight.question);
    flight.inquiry->finish();
    replies.after_success();
    flight.task->finish(std::nullopt);
    return false;
  }

  bool send(std::size_t tag, Flight& flight, const Question& question) {
    const Context& step = flight.task->context();
    const std::string& host = question.request.url.host.name;
    if (question.is_to_subject && !step.in_scope(host)) throw Failure::permanent(host + " is out of scope");
    if (pays_for_each_request_ || !flight.has_paid) {
      const bool is_its_turn = now() >= next_turn_;
      if (const auto hold = is_its_turn ? gate_->pay() : gate_->check())
        return flight.task->hold(*hold), false;
      if (!is_its_turn) return true;
      next_turn_ = now() + gap_;
      flight.has_paid = true;
    }
    WebClient::Objection out_of_scope;
    if (question.is_to_subject)
      out_of_scope = [&step](const Host& address) {
        return step.in_scope(address.name) ? "" : address.name + " is out of scope";
      };
    client_.start(tag, question.request, std::move(out_of_scope));
    last_event_ = now();
    return flight.is_sent = may_go_on_ = true;
  }

  void land(Flight& flight, WebReply reply) {
    flight.is_sent = false;
    for (std::string* text : {&reply.body, &reply.location, &reply.next_link})
      *text = as_utf8(without_keys(std::move(*text)));
    flight.must_ask = false;
    go_on_from(flight, reply);
    if (!reply.failure.empty() || !flight.replies) return;
    if (flight.redirects == 0) gate_->note_success(), key_has_served_ = true;
    flight.replies->keep(reply, flight.redirects > 0, flight.question.has_value());
  }

  void go_on_from(Flight& flight, const WebReply& reply) const {
    Question question = flight.question.value_or(Question());
    if (reply.location.empty() || !question.follows_redirects) {
      flight.inquiry->take(reply);
      flight.redirects = 0;
      flight.question = flight.inquiry->next();
      return;
    }
    if (++flight.redirects > kMostRedirects) throw Failure::permanent("too many redirects");
    question.request = led_on(question.request, reply.location, reply.status, key_);
    flight.question = std::move(question);
  }

  const std::size_t concurrency_;
  const std::chrono::nanoseconds gap_;
  const bool pays_for_each_request_;
  const std::string key_;
  const std::unique_ptr<WebService> service_;
  WebClient client_;
  const std::shared_ptr<Gate> gate_;
  PaidReplies replies_;
  Mailbox<std::shared_ptr<Task>> mailbox_;
  const Done done_;
  std::atomic<bool> closed_ = false;
  std::atomic<Instant> deadline_ = Instant::max();

  // The chore's own. The oldest flight comes first, and so has the first turn.
  std::map<std::size_t, Flight> flights_;
  std::size_t last_tag_ = 0;
  bool key_has_served_ = false;
  Instant next_turn_;
  bool may_go_on_ = false;
  Instant last_event_;
  Signal landed_;
  Chore chore_{[this] { return take_turn(); }};
};

}  // namespace

std::unique_ptr<Runtime> inquiry_host(const LocalActor& actor, const WebKind& kind,
                                      const Surroundings& around, std::size_t capacity, Runtime::Done done) {
  return std::make_unique<InquiryHost>(actor, kind, around, capacity, std::move(done));
}

}  // namespace starflow
