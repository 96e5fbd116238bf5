#include "hosts/inquiry_host.hpp"

#include <fmt/core.h>

#include <set>
#include <thread>

#include "hosts/mailbox.hpp"
#include "hosts/paid_replies.hpp"
#include "hosts/service_key.hpp"
#include "model/actor_keys.hpp"
#include "model/utf8.hpp"

namespace starflow {
namespace {

// How soon it notices a cancel, and its turn under a rate.
constexpr std::chrono::milliseconds kInquiryTick{20};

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
        client_(timed(service_->rules, actor.timeout)),
        gate_(around.gate),
        replies_(actor.name, kind.cache, around.store, around.clock),
        mailbox_(capacity),
        done_(std::move(done)),
        thread_([this] { run(); }) {}
  InquiryHost(const InquiryHost&) = delete;
  InquiryHost& operator=(const InquiryHost&) = delete;
  ~InquiryHost() override { stop(now()); }

  bool tell(std::shared_ptr<Task> task) override {
    const bool taken = mailbox_.push(std::move(task));
    client_.wake();
    return taken;
  }

  void close() override {
    closed_ = true;
    mailbox_.close();
  }

  void stop(Instant deadline) override {
    deadline_ = deadline;
    close();
    if (thread_.joinable()) thread_.join();
  }

 private:
  struct Flight {
    std::shared_ptr<Task> task;
    std::unique_ptr<Inquiry> inquiry;
    /// What is to be asked now, and its name among the replies.
    std::optional<Question> question;
    std::string name;
    int redirects = 0;
    /// No kept reply answers it.
    bool must_ask = false;
    bool is_sent = false;
    bool has_paid = false;
    /// The names of the replies that are kept in case the step is interrupted.
    std::vector<std::string> kept;
  };

  static Instant now() { return std::chrono::steady_clock::now(); }

  static WebClient::Rules timed(WebClient::Rules rules, std::chrono::duration<double> timeout) {
    rules.timeout =
        std::chrono::milliseconds(std::min<Millis>(seconds_to_millis(timeout.count()), 86'400'000));
    return rules;
  }

  void run() {
    while (!closed_ || (!flights_.empty() && now() < deadline_.load())) {
      const std::size_t room = closed_ ? 0 : concurrency_ - flights_.size();
      auto tasks = flights_.empty() ? mailbox_.take(room) : mailbox_.try_take(room);
      for (auto& task : tasks) flights_[++last_tag_].task = std::move(task);
      for (auto next = flights_.begin(); next != flights_.end();) {
        const std::size_t tag = (next++)->first;
        attend(tag, [&](Flight& flight) { return advance(tag, flight); });
      }
      if (flights_.empty()) continue;
      for (WebReply& reply :
           client_.collect(std::exchange(may_go_on_, false) ? std::chrono::milliseconds(0) : time_to_wait()))
        attend(reply.tag, [&](Flight& flight) { return land(flight, std::move(reply)), true; });
    }
    while (!flights_.empty()) remove(flights_.begin()->first);
  }

  std::chrono::milliseconds time_to_wait() const {
    const auto to_turn = std::chrono::ceil<std::chrono::milliseconds>(next_turn_ - now());
    return to_turn.count() > 0 ? std::min(to_turn, kInquiryTick) : kInquiryTick;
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
      task.hold(gate_->refuse_key(refusal.what()));
    } catch (const Failure& failure) {
      task.finish(failure);
    } catch (const std::exception& error) {
      task.finish(Failure::retryable(error.what()));
    }
    done_(remove(tag));
  }

  std::shared_ptr<Task> remove(std::size_t tag) {
    Flight flight = std::move(flights_.extract(tag).mapped());
    if (flight.is_sent) client_.cancel(tag);
    if (flight.must_ask) being_asked_.erase(flight.name);
    may_go_on_ = true;
    return flight.task;
  }

  // As far as it gets without waiting. False once the task has ended.
  bool advance(std::size_t tag, Flight& flight) {
    Context& step = flight.task->context();
    if (!flight.inquiry) {
      if (!flight.task->admit()) return false;
      flight.inquiry = service_->begin(step);
      ask(flight, flight.inquiry->next());
    }
    if (step.stop_requested()) throw Failure::retryable("it was told to stop");
    if (flight.is_sent) return true;
    while (flight.question && !flight.must_ask) {
      const bool is_shared = replies_.is_shared(*flight.question);
      if (is_shared && being_asked_.contains(flight.name)) return true;
      auto reply = replies_.find_for_step(step.step(), flight.name);
      if (reply) flight.kept.push_back(flight.name);
      if (!reply && flight.question) reply = replies_.find_shared(*flight.question, flight.name);
      if (reply) {
        go_on_from(flight, *reply);
      } else {
        flight.must_ask = true;
        if (is_shared) being_asked_.insert(flight.name);
      }
    }
    if (flight.question) return send(tag, flight, *flight.question);
    flight.inquiry->finish();
    for (const std::string& name : flight.kept) replies_.remove_for_step(step.step(), name);
    flight.task->finish(std::nullopt);
    return false;
  }

  void ask(Flight& flight, std::optional<Question> question) const {
    flight.question = std::move(question);
    if (flight.question) flight.name = replies_.name_of(flight.question->request);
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
    return flight.is_sent = true;
  }

  void land(Flight& flight, WebReply reply) {
    flight.is_sent = false;
    for (std::string* text : {&reply.body, &reply.location, &reply.next_link})
      *text = as_utf8(without_keys(std::move(*text)));
    const Question question = flight.question.value_or(Question());
    const std::string name = flight.name;
    if (std::exchange(flight.must_ask, false)) being_asked_.erase(name);
    may_go_on_ = true;
    go_on_from(flight, reply);
    if (!reply.failure.empty()) return;
    if (reply.location.empty()) gate_->note_success();
    replies_.keep_shared(question, name, reply);
    if (!flight.question) return;
    // Else a step with more pages than a quota has room for would start again for ever.
    replies_.keep_for_step(flight.task->context().step(), name, reply);
    flight.kept.push_back(name);
  }

  void go_on_from(Flight& flight, const WebReply& reply) const {
    Question question = flight.question.value_or(Question());
    if (reply.location.empty() || !question.follows_redirects) {
      flight.redirects = 0;
      flight.inquiry->take(reply);
      return ask(flight, flight.inquiry->next());
    }
    if (++flight.redirects > kMostRedirects) throw Failure::permanent("too many redirects");
    question.request = led_on(question.request, reply.location, reply.status, key_);
    ask(flight, std::move(question));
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

  // The thread's own. The oldest flight comes first, and so has the first turn.
  std::map<std::size_t, Flight> flights_;
  std::size_t last_tag_ = 0;
  std::set<std::string> being_asked_;
  Instant next_turn_;
  bool may_go_on_ = false;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Runtime> inquiry_host(const LocalActor& actor, const WebKind& kind,
                                      const Surroundings& around, std::size_t capacity, Runtime::Done done) {
  return std::make_unique<InquiryHost>(actor, kind, around, capacity, std::move(done));
}

}  // namespace starflow
