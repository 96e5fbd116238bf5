#include "pipeline/ingest/ingest.hpp"

#include <fmt/core.h>

#include <array>

#include "items/sightings.hpp"
#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/guards.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/text.hpp"
#include "pipeline/ingest/onward.hpp"
#include "pipeline/ingest/screening.hpp"
#include "pipeline/ingest/writer.hpp"
#include "pipeline/records/dead_letter.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow {
namespace {

constexpr std::array<std::string_view, 10> kFateNames = {"undecided",   "stored",    "updated",  "duplicate",
                                                         "delivered",   "retracted", "conflict", "refused",
                                                         "over_budget", "deleted"};

// Local actors are stopped before they run. External ones can only be refused after.
void refuse_over_budget(const Env& env, const TraceBook& traces, std::span<const Item> items,
                        std::span<const Parentage> parents, std::span<Outcome> outcomes) {
  std::set<std::string> accounts;
  for (const Item& item : items) {
    if (item.is_external_output()) accounts.insert(item.lineage->account());
  }
  Counts spent = budgets_spent(env, accounts);
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    if (!item.is_external_output()) continue;
    const Lineage& lineage = *item.lineage;
    std::string breach = budget_breach(lineage, traces.at(lineage.trace_id).budgets_for(lineage),
                                       parents[i].spends.empty() ? -1 : spent[lineage.account()]++);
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
  if (letter.source.key.empty())
    letter.source =
        document_message(item.mode == Mode::insert ? kIngestKey : kUpdatedKey, dtype_of(item.document), {});
  if (letter.source.body.empty()) letter.source.body = to_json(item.document);
  if (outcome.fate == Fate::deleted) letter.reason = dead::kDeleted;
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

void store_letters(const Env& env, std::span<const Item> items, std::span<Outcome> outcomes) {
  std::vector<DeadLetter> letters;
  for (std::size_t i = 0; i < items.size(); ++i) {
    // Nobody was promised that a local actor's update would be stored, and nothing is left to apply it to.
    const bool is_moot =
        outcomes[i].fate == Fate::deleted && items[i].sender == Sender::step && items[i].is_about_input();
    if (outcomes[i].rejected() && !is_moot)
      outcomes[i].letter_id = letters.emplace_back(letter_for(items[i], outcomes[i])).id();
  }
  store_dead_letters(env, std::move(letters));
}

void count_fates(const Env& env, std::span<const Outcome> outcomes) {
  std::array<std::size_t, kFateNames.size()> counts{};
  for (const Outcome& outcome : outcomes) ++counts.at(static_cast<std::size_t>(outcome.fate));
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
    if (items[i].is_external_output()) joined.want(items[i].lineage->trace_id);
    if (items[i].mode == Mode::notice || is_transient(items[i].document)) outcomes[i].fate = Fate::delivered;
  }
  joined.load(env);
  const auto parents = find_parents(env, items);
  refuse_over_budget(env, joined, items, parents, outcomes);
  write_events(env, items, outcomes);
  Screening screening(env, items, parents, outcomes);
  screening.before_writing();
  write_documents(env, items, outcomes);
  store_letters(env, items, outcomes);
  record_provenance(env, items, parents, outcomes);
  // Steps first: what an external actor answers must not find its trace without them.
  dispatch_written(env, items, parents, outcomes, screening.is_needed() || env.actors.shortest_refresh() > 0);
  announce(env, items, outcomes);
  SightingBook sightings(env.clock.now());
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (outcomes[i].is_in_graph())
      sightings.add(items[i], outcomes[i].fate == Fate::stored, outcomes[i].is_new);
  }
  sightings.write(env.store);
  screening.after_writing();
  count_fates(env, outcomes);

  std::map<std::string, Trace> missing;
  for (const auto& item : items) {
    if (item.is_external_output() && joined.at(item.lineage->trace_id).id.empty())
      missing.emplace(item.lineage->trace_id,
                      Trace::starting_at(*item.lineage, origin::kDocument, env.clock.now()));
  }
  joined.create(env, std::move(missing));
  return outcomes;
}

}  // namespace starflow
