#include "service/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "model/guards.hpp"
#include "pipeline/ingest/intake.hpp"
#include "pipeline/records/dead_letter.hpp"
#include "pipeline/records/ticket.hpp"

namespace starflow {
// Named, because Metrics::Series has members of these types.
namespace labelled {

// No actor can have this name.
constexpr std::string_view kOtherLabel = "(other)";

// One series for each known value of a label. If there is one for kOtherLabel, it takes all other values.
template <class Metric>
class ByLabel {
 public:
  template <class Make>
  ByLabel(const std::vector<std::string_view>& values, const Make& make) {
    for (const std::string_view value : values) series_.emplace(value, make(std::string(value)));
  }

  Metric& operator[](std::string_view value) {
    const auto found = series_.find(value);
    return found != series_.end() ? found->second : series_.at(std::string(kOtherLabel));
  }

 private:
  std::map<std::string, Metric, std::less<>> series_;
};

using Counters = ByLabel<prometheus::Counter*>;
using Histograms = ByLabel<prometheus::Histogram*>;

Counters counters(prometheus::Family<prometheus::Counter>& family, const std::string& label,
                  const std::vector<std::string_view>& values, prometheus::Labels labels = {}) {
  return {values, [&](const std::string& value) {
            labels[label] = value;
            return &family.Add(labels);
          }};
}

Histograms histograms(prometheus::Family<prometheus::Histogram>& family, const std::string& label,
                      const std::vector<std::string_view>& values) {
  const std::vector<double> seconds = {0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10, 60};
  return {values, [&](const std::string& value) { return &family.Add({{label, value}}, seconds); }};
}

std::vector<std::string_view> actor_labels(const Registry& actors) {
  std::vector<std::string_view> names{kOtherLabel};
  for (const auto& actor : actors.all()) names.emplace_back(actor.name);
  return names;
}

std::vector<std::string> served_queues(const Env& env) {
  std::vector<std::string> queues{std::string(kHandOffQueue)};
  for (const auto& actor : env.actors.all()) queues.push_back(step_queue(actor.name));
  if (!env.bus.shared()) return queues;
  for (auto& queue : intake_queues(env.actors)) queues.push_back(std::move(queue.name));
  return queues;
}

}  // namespace labelled

using namespace labelled;

struct Metrics::Series {
  auto& counter(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name("starflow_" + name).Help(help).Register(registry);
  }
  auto& histogram(const std::string& name, const std::string& help) {
    return prometheus::BuildHistogram().Name("starflow_" + name).Help(help).Register(registry);
  }

  explicit Series(const std::vector<std::string_view>& actors)
      : ingested(counters(counter("ingested_total", "Documents taken in or derived, by outcome"), "outcome",
                          {"stored", "updated", "duplicate", "delivered", "conflict", "refused",
                           "over_budget", "deleted", kOtherLabel})),
        stops(counters(counter("stops_total", "Steps that a guard stopped or cut"), "reason",
                       {stop::kDepth, stop::kHops, stop::kDocuments, stop::kFanout, stop::kCycle,
                        stop::kFixedPoint, stop::kScope, stop::kPassive, stop::kTlp, stop::kBenign,
                        stop::kDeleted, stop::kDeadline, kOtherLabel})),
        dead_letters(counters(counter("dead_letters_total", "Dead letters made"), "reason",
                              {dead::kInvalid, dead::kConflict, dead::kBudget, dead::kUnroutable,
                               dead::kFailed, dead::kDeleted, dead::kUnannounced, kOtherLabel})),
        steps(actors,
              [&](const std::string& actor) {
                return counters(counter("steps_total", "Attempts at steps, by actor and outcome"), "outcome",
                                {"done", "retry", "failed", "handed_off"}, {{"actor", actor}});
              }),
        step_seconds(
            histograms(histogram("step_seconds", "Time in an actor, for one attempt"), "actor", actors)),
        stage_seconds(
            histograms(histogram("stage_seconds", "Time in a stage, for one batch"), "stage",
                       {stage::kIngest, stage::kBegin, stage::kCommit, stage::kTimers, stage::kSchedules})) {}

  prometheus::Registry registry;
  Counters ingested;
  Counters stops;
  Counters dead_letters;
  ByLabel<Counters> steps;
  Histograms step_seconds;
  Histograms stage_seconds;
};

Metrics::Metrics(const Registry& actors) : series_(std::make_unique<Series>(actor_labels(actors))) {}
Metrics::~Metrics() = default;

void Metrics::ingested(std::string_view fate, std::size_t count) {
  series_->ingested[fate]->Increment(static_cast<double>(count));
}

void Metrics::step_ran(std::string_view actor, std::string_view outcome, double seconds) {
  series_->steps[actor][outcome]->Increment();
  series_->step_seconds[actor]->Observe(seconds);
}

void Metrics::stage_ran(std::string_view stage, double seconds) {
  series_->stage_seconds[stage]->Observe(seconds);
}
void Metrics::stopped(std::string_view reason) { series_->stops[reason]->Increment(); }
void Metrics::dead_letter(std::string_view reason) { series_->dead_letters[reason]->Increment(); }

std::string Metrics::scrape(const Env& env, const std::vector<Stall>& stalls) const {
  prometheus::Registry now;
  const auto gauge = [&](const std::string& name, const std::string& help) -> auto& {
    return prometheus::BuildGauge().Name("starflow_" + name).Help(help).Register(now);
  };
  auto& ready = gauge("ready", "Whether a back end can take work");
  auto& bus_ready = ready.Add({{"part", "bus"}});
  bus_ready.Set(env.bus.ready() ? 1 : 0);
  ready.Add({{"part", "store"}}).Set(env.store.ready() ? 1 : 0);
  gauge("stalls", "How many queues and chores are stalled").Add({}).Set(static_cast<double>(stalls.size()));
  auto& stalled = gauge("stalled_seconds", "How long each has been held up");
  for (const Stall& stall : stalls)
    stalled.Add({{"what", stall.what}, {"cause", std::string(stall.cause)}})
        .Set(static_cast<double>(stall.lasted) / 1000);
  auto& backlog = gauge("backlog", "Messages that wait in a queue");
  try {
    for (const auto& queue : served_queues(env)) {
      const auto waiting = static_cast<double>(env.bus.backlog(queue));
      backlog.Add({{"queue", queue}}).Set(waiting);
    }
  } catch (const Unavailable&) {
    // The other metrics matter most in an outage.
    bus_ready.Set(0);
  }
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(series_->registry.Collect()) + serializer.Serialize(now.Collect());
}

}  // namespace starflow
