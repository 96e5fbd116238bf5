#include <fmt/core.h>

#include <deque>
#include <map>

#include "model/envelope.hpp"
#include "model/guards.hpp"
#include "pipeline/apply.hpp"
#include "pipeline/claims.hpp"
#include "pipeline/offers.hpp"
#include "pipeline/records.hpp"
#include "pipeline/step_stage.hpp"
#include "pipeline/ticket.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

// One reading of a batch of tickets' steps, and what follows from it.
class Beginning {
 public:
  Beginning(const Env& env, const std::string& queue, Gates& gates)
      : env_(env), queue_(queue), gates_(gates) {}

  // Reads only.
  void read(const std::vector<const Delivery*>& deliveries) {
    std::vector<std::string> ids;
    std::vector<std::string> turns;
    for (const Delivery* delivery : deliveries) {
      Ticket ticket = Ticket::parse(delivery->message.body);
      ids.push_back(std::move(ticket.step));
      turns.push_back(std::move(ticket.turn));
    }
    auto steps = load_steps(env_, ids);
    for (const auto& step : steps) {
      if (step) traces_.want(step->lineage.trace_id);
    }
    traces_.load(env_);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      auto& step = steps[i];
      if (step) {
        sort(entries_.emplace_back(Entry{deliveries[i], std::move(*step)}), turns[i]);
      } else {
        settled_.push_back(deliveries[i]->tag);
      }
    }
    make_jobs();
  }

  bool needs_writes() const { return jobs_.size() < entries_.size() || !settled_.empty(); }
  Jobs take_jobs() { return std::move(jobs_); }

  // Returns the tickets whose step another writer changed meanwhile.
  std::vector<const Delivery*> write() {
    if (!misplaced_.empty()) env_.bus.publish(misplaced_);
    follow_owners(env_, traces_, steps_of(following_));
    changed_.insert(changed_.end(), following_.begin(), following_.end());
    const auto saved = save_steps(env_, steps_of(changed_));
    std::vector<const Delivery*> beaten;
    std::vector<Entry*> borrowers;
    for (std::size_t i = 0; i < saved.size(); ++i) {
      Entry& entry = *changed_[i];
      if (!saved[i]) {
        beaten.push_back(entry.delivery);
        entry.delivery = nullptr;
      } else {
        (entry.step.state == StepState::ran ? borrowers : to_follow_up_).push_back(&entry);
      }
    }
    inherit_claims(env_, traces_, steps_of(borrowers));
    resumed_.insert(resumed_.end(), borrowers.begin(), borrowers.end());
    const auto steps = steps_of(to_follow_up_);
    follow_up(env_, {steps.begin(), steps.end()});
    walk_yields(env_, steps_of(rewalked_), true);
    const bool repeat = std::ranges::any_of(resumed_, [](const Entry* entry) {
      return entry->delivery->redelivered || !entry->step.pending.empty();
    });
    const auto left_alone = apply_steps(env_, steps_of(resumed_), repeat);
    for (Entry* entry : resumed_) {
      // Only this ticket knows that an earlier try may have done a part, so it looks again.
      if (entry->delivery->redelivered && std::ranges::find(left_alone, &entry->step) != left_alone.end())
        beaten.push_back(std::exchange(entry->delivery, nullptr));
    }

    for (const Entry& entry : entries_) {
      if (entry.delivery != nullptr) settled_.push_back(entry.delivery->tag);
    }
    env_.bus.ack(queue_, settled_);
    return beaten;
  }

 private:
  struct Entry {
    // Null once something else answers for the ticket.
    const Delivery* delivery;
    Step step;
  };

  static std::vector<Step*> steps_of(const std::vector<Entry*>& entries) {
    std::vector<Step*> steps;
    steps.reserve(entries.size());
    for (Entry* entry : entries) steps.push_back(&entry->step);
    return steps;
  }

  void sort(Entry& entry, const std::string& turn) {
    Step& step = entry.step;
    const bool wants_turn = step.state == StepState::open || step.state == StepState::shared;
    if (step.state == StepState::ran) {
      resumed_.push_back(&entry);
    } else if (wants_turn && traces_.at(step.lineage.trace_id).cancelled) {
      change(entry, StepState::cancelled);
    } else if (!wants_turn || !is_current(turn, step)) {
      // Nothing to do, unless the last holder of this ticket died between writing the step and acting on
      // that.
      if (!entry.delivery->redelivered) return;
      to_follow_up_.push_back(&entry);
      if (step.state == StepState::done) rewalked_.push_back(&entry);
    } else if (std::string proper = queue_for(env_, step); proper != queue_) {
      misplaced_.push_back({.key = std::move(proper), .body = entry.delivery->message.body});
    } else {
      (step.state == StepState::shared ? following_ : runnable_).push_back(&entry);
    }
  }

  void change(Entry& entry, StepState state, std::string_view reason = {}) {
    entry.step.become(state, reason);
    changed_.push_back(&entry);
  }

  // A result for each id; nothing for one that is empty.
  std::vector<std::optional<Document>> fetch(const std::vector<std::string>& ids) const {
    std::vector<std::string> wanted;
    std::ranges::copy_if(ids, std::back_inserter(wanted), [](const std::string& id) { return !id.empty(); });
    std::vector<std::optional<Document>> documents(ids.size());
    if (wanted.empty()) return documents;
    auto records = env_.store.get(Table::documents, wanted);
    auto next = records.begin();
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (ids[i].empty()) continue;
      if (auto& record = *next++) documents[i] = with_rev(std::move(*record));
    }
    return documents;
  }

  void make_jobs() {
    if (runnable_.empty()) return;
    std::vector<std::string> ids;
    ids.reserve(runnable_.size());
    for (const Entry* entry : runnable_) ids.push_back(entry->step.input ? "" : entry->step.input_id);
    auto inputs = fetch(ids);
    for (std::size_t i = 0; i < runnable_.size(); ++i) {
      const Step& step = runnable_[i]->step;
      auto& input = inputs[i];
      if (step.input) input = step.input;
      const std::string_view subject = step.delivers && input ? text(*input, "target") : "";
      ids[i] = could_be_id(subject) ? subject : "";
    }
    auto named = fetch(ids);

    const auto trace_ids = traces_.ids();
    const auto tallies = env_.store.tally(trace_ids);
    std::map<std::string_view, std::shared_ptr<Gate>> gates;
    for (std::size_t i = 0; i < trace_ids.size(); ++i) {
      const auto& gate = gates[trace_ids[i]] = gates_.of(trace_ids[i]);
      gate->learn(count_of(tallies[i], "derived"), traces_.at(trace_ids[i]).cancelled);
    }
    for (std::size_t i = 0; i < runnable_.size(); ++i) {
      make_job(*runnable_[i], std::move(inputs[i]), std::move(named[i]),
               gates.at(runnable_[i]->step.lineage.trace_id));
    }
  }

  void make_job(Entry& entry, std::optional<Document> input, std::optional<Document> named,
                const std::shared_ptr<Gate>& gate) {
    Step& step = entry.step;
    const Budgets budgets = traces_.at(step.lineage.trace_id).budgets_for(step.lineage);
    if (!input) {
      log::info(fmt::format("actor {} does not run on {}, which has been deleted", step.actor, step.input_id),
                step.lineage.trace_id);
      change(entry, StepState::done);
    } else if (named && !step.lineage.scope.admits(*named)) {
      change(entry, StepState::stopped, stop::kScope);
    } else if (gate->derived >= budgets.max_documents) {
      step.exhausted = budgets.max_documents;
      change(entry, StepState::stopped, stop::kDocuments);
    } else {
      jobs_.push_back(std::make_shared<Job>(env_, std::move(step), budgets, std::move(*input),
                                            std::move(named), gate, entry.delivery->tag));
      entry.delivery = nullptr;
    }
  }

  const Env& env_;
  const std::string& queue_;
  Gates& gates_;
  TraceBook traces_;
  std::deque<Entry> entries_;
  std::vector<Entry*> runnable_;
  std::vector<Entry*> following_;
  std::vector<Entry*> changed_;
  std::vector<Entry*> resumed_;
  std::vector<Entry*> rewalked_;
  std::vector<Entry*> to_follow_up_;
  std::vector<Message> misplaced_;
  std::vector<std::uint64_t> settled_;
  Jobs jobs_;
};

}  // namespace

Jobs begin_steps(const Env& env, const std::string& queue, Gates& gates,
                 std::vector<const Delivery*> tickets) {
  Jobs jobs;
  for (int round = 0; !tickets.empty(); ++round) {
    if (round == kMostRounds) throw_contended("a step");
    // Most batches only yield jobs, and then never wait for the writer. The rest write by compare-and-set.
    Beginning beginning(env, queue, gates);
    beginning.read(tickets);
    tickets.clear();
    if (beginning.needs_writes()) env.store.transaction([&] { tickets = beginning.write(); });
    for (auto& job : beginning.take_jobs()) jobs.push_back(std::move(job));
  }
  return jobs;
}

}  // namespace starflow
