#include "pipeline/ingest.hpp"

#include <fmt/core.h>

#include <array>
#include <map>

#include "model/envelope.hpp"
#include "model/guards.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"
#include "pipeline/dead_letter.hpp"
#include "pipeline/reaches.hpp"
#include "pipeline/records.hpp"
#include "pipeline/trace.hpp"
#include "pipeline/wire.hpp"
#include "pipeline/writer.hpp"

namespace starflow {
namespace {

constexpr std::array<std::string_view, 8> kFateNames = {"undecided", "stored",   "updated", "duplicate",
                                                        "delivered", "conflict", "refused", "over_budget"};

bool is_external_output(const Item& item) { return item.sender != Sender::step && item.is_derived(); }

// Local actors are stopped before they run. External ones can only be refused after.
void refuse_over_budget(const Env& env, const TraceBook& traces, std::span<const Item> items,
                        std::span<Outcome> outcomes) {
  const auto ids = traces.ids();
  if (ids.empty()) return;
  const auto tallies = env.store.tally(ids);
  std::map<std::string_view, std::int64_t> derived;
  for (std::size_t i = 0; i < ids.size(); ++i) derived[ids[i]] = count_of(tallies[i], "derived");

  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    if (!is_external_output(item)) continue;
    const Lineage& lineage = *item.lineage;
    const Budgets budgets = traces.at(lineage.trace_id).budgets_for(lineage);
    const bool counts = !is_relation(item.document);
    std::string breach = budget_breach(lineage, budgets, counts ? derived[lineage.trace_id]++ : -1);
    // A repeat of what was taken within the budget must still be announced.
    const auto taken_before = [&] {
      return item.mode != Mode::patch &&
             get_one(env.store, Table::documents, std::string(id_of(item.document)));
    };
    if (!breach.empty() && !taken_before())
      outcomes[i] = {.fate = Fate::over_budget, .message = std::move(breach)};
  }
}

void write_events(const Env& env, std::span<const Item> items, std::span<Outcome> outcomes) {
  std::vector<Write> writes;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (items[i].mode != Mode::event) continue;
    writes.push_back({.id = id_of(items[i].document), .body = &items[i].document});
    places.push_back(i);
  }
  if (writes.empty()) return;
  const auto results = env.store.put(Table::events, writes);
  for (std::size_t i = 0; i < results.size(); ++i) {
    Outcome& outcome = outcomes[places[i]];
    outcome = {.fate = results[i].stored() ? Fate::stored : Fate::refused, .message = results[i].message};
    if (results[i].status != Written::Status::conflict) continue;
    Document event = *writes[i].body;
    event.erase("timestamp");
    const auto stored = get_one(env.store, Table::events, std::string(writes[i].id));
    outcome.fate = !stored || already_holds(stored->body, event) ? Fate::duplicate : Fate::conflict;
    outcome.message = fmt::format("a different event is stored as \"{}\"", printable(writes[i].id));
  }
}

DeadLetter letter_for(const Item& item, const Outcome& outcome) {
  DeadLetter letter{.reason = std::string(dead::kInvalid), .message = outcome.message, .source = item.source};
  if (letter.source.body.empty()) {
    letter.source = document_message(item.mode == Mode::insert ? kIngestKey : kUpdatedKey,
                                     dtype_of(item.document), to_json(item.document));
  }
  if (outcome.fate == Fate::over_budget) letter.reason = dead::kBudget;
  if (outcome.fate == Fate::conflict) letter.reason = dead::kConflict;
  if (outcome.fate == Fate::conflict || item.sender == Sender::step)
    letter.identity = content_hash(item.document).append(id_of(item.document));
  if (item.is_derived()) {
    letter.trace_id = item.lineage->trace_id;
    letter.actor = item.lineage->actor_path.empty() ? "" : item.lineage->actor_path.back();
  }
  return letter;
}

// Empty if the trace needs no record of having reached this document.
std::string_view reach_status(const Item& item, const Outcome& outcome) {
  if (!item.is_derived() || outcome.rejected() || item.mode == Mode::event) return {};
  const bool external = item.sender != Sender::step;
  if (outcome.fate == Fate::delivered) return external && item.mode != Mode::notice ? status::kNew : "";
  if (outcome.is_new)
    return external || !belongs_to(outcome.document(item), item.lineage->trace_id) ? status::kNew : "";
  return outcome.was_known && outcome.fate != Fate::updated ? status::kUnchanged : "";
}

void record_fates(const Env& env, std::span<const Item> items, std::span<Outcome> outcomes) {
  std::vector<DeadLetter> letters;
  std::vector<Reach> reaches;
  std::array<std::size_t, kFateNames.size()> counts{};
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    ++counts.at(static_cast<std::size_t>(outcomes[i].fate));
    if (outcomes[i].rejected())
      outcomes[i].letter_id = letters.emplace_back(letter_for(item, outcomes[i])).id();
    if (const auto reached = reach_status(item, outcomes[i]); !reached.empty()) {
      reaches.push_back({item.lineage->trace_id, item.document, reached, item.sender != Sender::step});
    }
  }
  bury(env, std::move(letters));
  record_reaches(env, reaches);
  for (std::size_t fate = 0; fate < counts.size(); ++fate) {
    if (counts.at(fate) > 0) env.monitor.ingested(kFateNames.at(fate), counts.at(fate));
  }
}

}  // namespace

std::string_view fate_name(Fate fate) { return kFateNames.at(static_cast<std::size_t>(fate)); }

std::vector<Outcome> ingest(const Env& env, std::span<const Item> items) {
  std::vector<Outcome> outcomes(items.size());
  TraceBook joined;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (is_external_output(items[i])) joined.want(items[i].lineage->trace_id);
    if (items[i].mode == Mode::notice || is_transient(items[i].document)) outcomes[i].fate = Fate::delivered;
  }
  joined.load(env);
  refuse_over_budget(env, joined, items, outcomes);
  write_events(env, items, outcomes);
  write_documents(env, items, outcomes);
  record_fates(env, items, outcomes);
  spread(env, items, outcomes);

  for (const auto& item : items) {
    if (is_external_output(item)) joined.introduce(*item.lineage, origin::kDocument, env.clock.now());
  }
  joined.create_missing(env);
  return outcomes;
}

}  // namespace starflow
