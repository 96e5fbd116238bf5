#include <deque>

#include "items/discretion.hpp"
#include "items/target_scope.hpp"
#include "model/guards.hpp"
#include "model/target.hpp"
#include "pipeline/records/first_retraction.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/records/shelf.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/records/trace.hpp"
#include "pipeline/steps/apply.hpp"
#include "pipeline/steps/lease.hpp"
#include "pipeline/support/withdrawn_steps.hpp"

namespace starflow {
namespace {

// One reading of a batch of tickets' steps, and what follows from it.
class Beginning {
 public:
  Beginning(const Env& env, const std::string& queue, Runner& runner)
      : env_(env), queue_(queue), runner_(runner) {}

  Begun run(const std::vector<const Delivery*>& tickets) {
    const auto steps = load_steps(env_, map_to(tickets, [](const Delivery* ticket) {
                                    return Ticket::parse(ticket->message.body).step;
                                  }));
    for (const auto& step : steps) {
      if (step) traces_.want(step->lineage.trace_id);
    }
    traces_.load(env_);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (const auto& step = steps[i]) {
        sort(entries_.emplace_back(Entry{tickets[i], *step}));
      } else {
        settled_.push_back(tickets[i]->tag);
      }
    }
    // The reads come first, so that they overlap with the commit that the leases may have to wait for.
    read_inputs();
    read_markings();
    read_budgets();
    lease();
    for (Entry* entry : runnable_) make_job(*entry);
    if (begun_.started.size() + begun_.kept.size() < tickets.size())
      env_.store.transaction([&] { settle(); });
    return std::move(begun_);
  }

 private:
  struct Entry {
    // Null once something else answers for the ticket.
    const Delivery* ticket;
    Step& step;
    std::optional<Document> input;
    std::optional<Document> named;
    std::string lease;
    Quarantine::Pass pass;
    std::int64_t fatal_crashes = 0;
    /// The retracted document that it needs.
    std::string awaits;

    /// Null if the input is gone.
    const Document* subject() const { return named ? &*named : input ? &*input : nullptr; }
  };

  const Trace& trace_of(const Step& step) const { return traces_.at(step.lineage.trace_id); }

  void sort(Entry& entry) {
    const Step& step = entry.step;
    if (step.state == StepState::open && trace_of(step).cancelled) {
      change(entry, StepState::cancelled);
    } else if (!step.is_ready()) {
      // The last holder of this ticket may have died between stopping the step and saying so.
      if (entry.ticket->redelivered) unchanged_.push_back(&step);
    } else if (queue_for(env_, step) != queue_) {
      // Its actor has become local, or has ceased to be.
      entry.step.moved = true;
      step.state == StepState::ran ? resumed_.push_back(&entry.step) : changed_.push_back(&entry);
    } else {
      runnable_.push_back(&entry);
    }
  }

  void change(Entry& entry, StepState state, std::string_view reason = {}) {
    entry.step.become(state, reason);
    entry.step.epoch = trace_of(entry.step).epoch;
    changed_.push_back(&entry);
  }

  // Before any stop, since a step that another process is running must be left alone.
  void lease() {
    auto requests = map_to(runnable_, [&](const Entry* entry) {
      const Trace& trace = trace_of(entry->step);
      return LeaseRequest{entry->step, trace.is_request(), Demands::of(entry->step, trace)};
    });
    take_leases(env_, runner_, requests);
    auto request = requests.begin();
    for (Entry* entry : std::exchange(runnable_, {})) {
      using enum LeaseRequest::Answer;
      auto& [step, is_request, demands, answer, claim, pass] = *request++;
      if (answer == later) {
        begun_.kept.push_back(std::exchange(entry->ticket, nullptr));
        begun_.waits_to_run_alone = begun_.waits_to_run_alone || claim.alone;
      } else if (answer == shared) {
        share(entry->step, claim.owner);
        changed_.push_back(entry);
      } else if (answer == granted && step.state == StepState::ran) {
        resumed_.push_back(&entry->step);
      } else if (answer != busy) {
        entry->lease = std::move(claim.id);
        entry->pass = std::move(pass);
        entry->fatal_crashes = answer == fatal ? claim.crashes : 0;
        runnable_.push_back(entry);
      }
    }
  }

  // Leaves no input for a step whose document has been deleted, even if another is stored under its id now.
  void read_inputs() {
    auto stored =
        get_records(env_.store, Table::documents, map_to(runnable_, [](const Entry* entry) {
                      return entry->step.input && entry->step.input_rev.empty() ? "" : entry->step.input_id;
                    }));
    look_on_the_shelf(stored);
    const auto marks =
        load_marks(env_, map_to(runnable_, [record = stored.begin()](const Entry* entry) mutable {
                     const auto& now = *record++;
                     return now && now->rev != entry->step.input_rev ? now->id : "";
                   }));
    for (std::size_t i = 0; i < runnable_.size(); ++i) {
      const Step& step = runnable_[i]->step;
      auto& record = stored[i];
      if (step.input && step.input_rev.empty()) runnable_[i]->input = step.input;
      if (record && !marks[i].outlives(step.input_life))
        runnable_[i]->input = step.input ? Document(*step.input) : with_rev(std::move(*record));
    }
    const auto targets = map_to(runnable_, [](const Entry* entry) {
      return entry->step.delivers && entry->input ? &*entry->input : nullptr;
    });
    auto retracted = retracted_subjects(env_, targets);
    stored = get_records(env_.store, Table::documents, map_to(targets, [](const Document* target) {
                           const std::string_view subject = target == nullptr ? "" : text(*target, "target");
                           return std::string(could_be_id(subject) ? subject : "");
                         }));
    for (std::size_t i = 0; i < runnable_.size(); ++i) {
      if (!retracted[i].empty()) runnable_[i]->awaits = std::move(retracted[i]);
      if (auto& record = stored[i]) runnable_[i]->named = with_rev(std::move(*record));
    }
  }

  // For a transient's anchor, and for an input that was not found, which may also have come back just now.
  void look_on_the_shelf(std::vector<std::optional<Record>>& stored) {
    const auto ids = map_to(runnable_, [&, record = stored.begin()](const Entry* entry) mutable {
      return *record++ ? "" : entry->step.anchor;
    });
    if (std::ranges::all_of(ids, &std::string::empty) || !has_had_retractions(env_)) return;
    auto places = locate(env_, ids);
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Step& step = runnable_[i]->step;
      if (places[i].is_retracted()) runnable_[i]->awaits = ids[i];
      if (places[i].stored && step.anchor == step.input_id) stored[i] = std::move(places[i].stored);
    }
  }

  void read_markings() {
    auto levels = markings_of(env_.store, map_to(runnable_, &Entry::subject));
    for (std::size_t i = 0; i < levels.size(); ++i) runnable_[i]->step.marking = std::move(levels[i]);
  }

  std::string_view stop_for(const Entry& entry, const Document& input) const {
    const Step& step = entry.step;
    const Scope& scope = step.lineage.scope;
    // The deny list may have grown since the step was opened.
    const Scope& own = env_.settings.bounds.scope;
    const Document& subject = *entry.subject();
    if (own.denies(subject) || (entry.named ? !scope.admits(subject) : step.delivers && !scope.admits(input)))
      return stop::kScope;
    const LocalActor* actor = env_.actors.find(step.actor);
    if (const auto reason = contact_stop(actor, scope); !reason.empty()) return reason;
    if (would_leak(actor, step.marking)) return stop::kTlp;
    return is_kept_off(env_.settings, actor, step.lineage, step.delivers, subject) ? stop::kBenign : "";
  }

  void read_budgets() {
    std::set<std::string> accounts;
    // Held before the reading, or what a step adds to it meanwhile would be forgotten with that step.
    for (const Entry* entry : runnable_)
      live_[*accounts.insert(entry->step.lineage.account()).first] = runner_.traces.of(entry->step.lineage);
    for (const auto& [account, spent] : budgets_spent(env_, accounts))
      live_[account]->learn(spent, traces_.at(live_[account]->id).cancelled);
  }

  void make_job(Entry& entry) {
    Step& step = entry.step;
    const auto& live = live_.at(step.lineage.account());
    const Budgets budgets = trace_of(step).budgets_for(step.lineage);
    Scope& scope = step.lineage.scope;
    if (entry.input && step.delivers) scope = narrowed_by_stored_scope(env_.store, scope, *entry.input);
    if (!entry.awaits.empty()) {
      change(entry, StepState::cancelled, stop::kRetracted);
      step.awaits = entry.awaits;
    } else if (!entry.input || (step.delivers && is_overdue(*entry.input, env_.clock.now()))) {
      change(entry, StepState::stopped, entry.input ? stop::kDeadline : stop::kDeleted);
    } else if (entry.fatal_crashes > 0) {
      step.attempts += entry.fatal_crashes - 1;
      const auto crash = Failure::permanent(
          "the process died each time that it ran, the last time with nothing else running");
      letters_.push_back(letter_for_step(step, *entry.input, dead::kFailed,
                                         record_failure(step, crash, env_.settings.retry, env_.clock.now())));
      env_.monitor.step_ran(step.actor, "failed", 0);
      changed_.push_back(&entry);
    } else if (const auto reason = stop_for(entry, *entry.input); !reason.empty()) {
      change(entry, StepState::stopped, reason);
    } else if (live->spent >= budgets.max_documents) {
      change(entry, StepState::stopped, stop::kDocuments);
    } else {
      step.epoch = trace_of(step).epoch;
      const bool is_firing = trace_of(step).origin == origin::kFiring;
      const std::uint64_t tag = std::exchange(entry.ticket, nullptr)->tag;
      begun_.started.push_back({std::make_shared<Job>(env_, std::move(step), budgets, std::move(*entry.input),
                                                      std::move(entry.named), live, tag, is_firing),
                                std::move(entry.lease), std::move(entry.pass)});
    }
  }

  // For the tickets that yield no job.
  void settle() {
    store_dead_letters(env_, letters_);
    const auto saved = save_steps(env_, map_to(changed_, [](Entry* entry) { return &entry->step; }));
    for (std::size_t i = 0; i < saved.size(); ++i) {
      if (!saved[i]) begun_.kept.push_back(std::exchange(changed_[i]->ticket, nullptr));
    }
    act_on(env_, unchanged_);
    take_over_steps(env_, resumed_);
    std::set<std::string> awaited;
    for (const Entry& entry : entries_) {
      if (entry.ticket != nullptr) settled_.push_back(entry.ticket->tag);
      if (!entry.step.awaits.empty()) awaited.insert(entry.step.awaits);
    }
    resume_steps(env_, awaited);
    env_.bus.ack(queue_, settled_);
  }

  const Env& env_;
  const std::string& queue_;
  Runner& runner_;
  TraceBook traces_;
  std::map<std::string, std::shared_ptr<LiveTrace>> live_;
  std::deque<Entry> entries_;
  std::vector<Entry*> runnable_;
  std::vector<Entry*> changed_;
  std::vector<const Step*> unchanged_;
  std::vector<Step*> resumed_;
  std::vector<DeadLetter> letters_;
  std::vector<std::uint64_t> settled_;
  Begun begun_;
};

}  // namespace

Begun begin_steps(const Env& env, const std::string& queue, Runner& runner,
                  const std::vector<const Delivery*>& tickets) {
  return Beginning(env, queue, runner).run(tickets);
}

}  // namespace starflow
