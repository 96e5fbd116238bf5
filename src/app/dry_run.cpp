#include "app/dry_run.hpp"

#include <fmt/core.h>

#include "app/actor_config.hpp"
#include "app/saved_replies.hpp"
#include "items/arrival.hpp"
#include "items/derivation.hpp"
#include "items/discretion.hpp"
#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/guards.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "pipeline/dispatch/dispatch.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

Document output_record(Item output) {
  std::string_view kind = "emit";
  if (is_relation(output.document)) kind = "relate";
  if (is_target(output.document)) kind = "target";
  if (output.mode == Mode::patch) kind = "update";
  if (!output.addressee.empty()) kind = "tell";
  Document record;
  record[kind] = std::move(output.document);
  if (!output.addressee.empty()) record["actor"] = output.addressee;
  return record;
}

// Owns its step, since an actor that ignores its time-out keeps the task for longer than the dry run lasts.
class DryTask final : public Task {
 public:
  DryTask(std::unique_ptr<Step> step, Invocation invocation)
      : step_(std::move(step)), derivation_(std::move(invocation)) {}

  bool admit() override { return true; }
  Context& context() override { return derivation_; }
  void request_stop() override { derivation_.request_stop(); }
  void finish(std::optional<Failure> failure) override {
    Derived derived = derivation_.seal();
    if (!failure) {
      for (auto& output : derived.outputs) records.push_back(output_record(std::move(output)));
      if (derived.cut > 0) records.emplace_back()["left_out"] = derived.cut;
    }
    for (auto& event : derived.events) records.emplace_back()["event"] = std::move(event);
    if (failure) records.push_back({{"error", as_utf8(failure->what())}, {"retry", failure->retry()}});
  }

  void hold(const Hold& hold) override {
    finish(Failure::retryable(hold.message));
    records.back()["retry_after"] = std::max<Millis>(hold.until - SystemClock().now() + 500, 0) / 1000;
  }

  std::vector<Document> records;

 private:
  std::unique_ptr<Step> step_;
  Derivation derivation_;
};

}  // namespace

DryRun::DryRun(const Config& config, std::string_view actor, std::vector<Document> stored,
               const std::vector<WebReply>& replies)
    : settings_(config.settings), actor_(require_actor(config.actors, actor)) {
  for (const auto& known : config.actors) {
    if (known.enabled) actors_.add(known);
  }
  for (auto& document : stored) {
    const std::string id(id_of(document));
    if (id.empty()) throw UsageError("each stored document needs an _id");
    stored_.emplace(id, std::move(document));
  }
  actor_.concurrency = 1;
  try {
    host_actor(replies);
  } catch (const std::exception& error) {
    if (dynamic_cast<const UsageError*>(&error) != nullptr && !actor_.web) throw;
    throw UsageError(fmt::format("actor {}: {}", actor_.name, error.what()));
  }
}

void DryRun::host_actor(const std::vector<WebReply>& replies) {
  LocalActor hosted = actor_;
  if (replies.empty() && (actor_.web || !actor_.quotas.empty()))
    log::warning(
        fmt::format("{} really runs, and with no store no quota, cache or TLP marking holds for it{}",
                    actor_.name, actor_.web ? "; --reply needs no network" : ""));
  if (!replies.empty()) {
    hosted.web.reset();
    hosted.create = [this, replies](const Document& /*options*/) {
      return with_saved_replies(actor_, replies, [this](const WebRequest& request, bool answered) {
        Document& record = requests_.emplace_back(
            Document{{"request", (request.body ? "POST " : "GET ") + request.url.text}});
        if (request.body) record["body"] = *request.body;
        record["answered"] = answered;
      });
    };
  }
  const auto gate = std::make_shared<Gate>(actor_.name, std::vector<Quota>(), nullptr, clock_);
  host_ = host_for(hosted, {gate, nullptr, clock_}, 1,
                   [this](std::shared_ptr<Task> task) { finished_.push(std::move(task)); });
}

std::vector<Document> DryRun::step(Document input) {
  input = admit(std::move(input)).document;
  warn_unless_taken(input);
  const Input taken{.document = input, .anchor = is_transient(input) ? "" : id_of(input)};
  const Offer offer = make_offer(taken, arrival_lineage(input, lineage_in(input), settings_.bounds), &actor_,
                                 is_target(input));
  auto step = std::make_unique<Step>(offer.step);
  std::vector<Document> records(1);
  records.front()["input"] = step->input_id;

  auto named = is_target(input) ? fetch(text(input, "target")) : std::nullopt;
  if (is_target(input))
    input.emplace("dataset", std::string(dataset_for_outputs(input, named ? &*named : nullptr)));
  Invocation given{.settings = settings_,
                   .actors = actors_,
                   .clock = clock_,
                   .step = *step,
                   .budgets = step->lineage.budgets,
                   .input = std::move(input),
                   .named = std::move(named),
                   .fetch = [this](std::string_view id) { return fetch(id); },
                   .graph = graph_.get()};
  const bool names_excluded = given.named && !step->lineage.scope.admits(*given.named);
  std::string_view reason = names_excluded ? stop::kScope : offer.stopped_by(given.budgets);
  if (reason.empty() && is_kept_off(settings_, &actor_, step->lineage, step->delivers,
                                    given.named ? *given.named : given.input))
    reason = stop::kBenign;
  if (!reason.empty()) {
    records.emplace_back()["stopped"] = reason;
    return records;
  }
  const auto task = std::make_shared<DryTask>(std::move(step), std::move(given));
  host_->tell(task);
  finished_.take();
  std::ranges::move(std::exchange(requests_, {}), std::back_inserter(records));
  std::ranges::move(task->records, std::back_inserter(records));
  return records;
}

Item DryRun::admit(Document input) const {
  // In place of a new ULID, from which every other id would differ from run to run.
  if (is_target(input)) input.emplace("_id", recurring_target_id(input));
  Message source = local_source(kIngestKey, input, {});
  return make_item(std::move(input), source, settings_, clock_.now());
}

std::optional<Document> DryRun::fetch(std::string_view id) const {
  const auto found = stored_.find(id);
  return found == stored_.end() ? std::nullopt : std::optional(found->second);
}

void DryRun::warn_unless_taken(const Document& input) const {
  if (is_target(input) && actor_of(input) == actor_.name) return;
  for (const Topic topic : {Topic::created, Topic::updated}) {
    if (std::ranges::count(actors_.subscribers(topic, input), actors_.find(actor_.name)) != 0) return;
  }
  log::warning(fmt::format("a server would not give {} to {}: see the actor's `on` and `where`",
                           printable(id_of(input)), actor_.name));
}

}  // namespace starflow
