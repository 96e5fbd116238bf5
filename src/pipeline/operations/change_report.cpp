#include "pipeline/operations/change_report.hpp"

#include "model/envelope.hpp"
#include "model/fields.hpp"
#include "model/target.hpp"
#include "pipeline/ingest/intake.hpp"
#include "pipeline/operations/plan.hpp"
#include "pipeline/operations/trace_work.hpp"
#include "pipeline/records/revision.hpp"
#include "pipeline/records/shelf.hpp"
#include "pipeline/timers/schedules.hpp"
#include "pipeline/traces/status.hpp"

namespace starflow {
namespace {

using Pieces = TraceWork::Pieces;
using Ids = std::set<std::string>;

constexpr auto kPieceFields = [](auto& field, auto& piece) {
  field("emitted", piece.emitted);
  field("updated", piece.updated);
  field("relations", piece.relations);
  field("transients", piece.transients);
};
constexpr std::array<std::string_view, 5> kChangeLists = {"appeared", "gone", "changes", "relations_appeared",
                                                          "relations_gone"};

Pieces pieces_in(const Document& baseline) {
  Pieces pieces;
  for (const auto& input : object_at(baseline, "steps")) {
    for (const auto& actor : input.value().as_object())
      pieces[input.key()][actor.key()] =
          read_fields(actor.value().as_object(), TraceWork::Piece(), kPieceFields);
  }
  return pieces;
}

// What pieces lead to. Where they have none for a step, `fallback`'s stands in.
struct Reach {
  Reach(const std::string& root, const Pieces& pieces, const Pieces& fallback) {
    for (std::vector<std::string> due{root}; !due.empty();) {
      const std::string input = std::move(due.back());
      due.pop_back();
      if (!inputs.insert(input).second) continue;
      for (const Pieces* from : {&pieces, &fallback}) {
        if (from->contains(input)) used[input].insert(from->at(input).begin(), from->at(input).end());
      }
      for (const auto& [actor, piece] : used[input]) {
        documents.insert(piece.emitted.begin(), piece.emitted.end());
        relations.insert(piece.relations.begin(), piece.relations.end());
        for (const Ids* ids : {&piece.emitted, &piece.updated, &piece.transients})
          due.insert(due.end(), ids->begin(), ids->end());
      }
    }
  }

  Document steps() const {
    Document all;
    for (const auto& [input, actors] : used) {
      for (const auto& [actor, piece] : actors)
        all.emplace(input, Document()).first->value().get_object()[actor] = write_fields(piece, kPieceFields);
    }
    return all;
  }

  Pieces used;
  Ids inputs, documents, relations;
};

Pieces complete_pieces(const TraceWork& work, const Pieces& earlier) {
  Pieces complete;
  for (const auto& [input, actors] : work.pieces) {
    for (const auto& [actor, piece] : actors) {
      if (!piece.is_complete()) continue;
      Ids& updated = (complete[input][actor] = piece).updated;
      // A step lists an update only when that changes something.
      if (!earlier.contains(input) || !earlier.at(input).contains(actor)) continue;
      const Ids& before = earlier.at(input).at(actor).updated;
      updated.insert(before.begin(), before.end());
    }
  }
  return complete;
}

Ids only_in(const Env& env, const Ids& some, const Ids& others) {
  Ids ids;
  std::ranges::set_difference(some, others, std::inserter(ids, ids.end()));
  for (const std::string& id : retracted_among(env, ids)) ids.erase(id);
  return ids;
}

void cut_to_size(Document& change, std::size_t most_bytes) {
  const auto bytes_of = [&](std::string_view list) { return to_json(change.at(list)).size(); };
  while (std::max(to_json(change).size(), footprint(change)) > most_bytes) {
    json::array& longest = change.at(std::ranges::max(kChangeLists, {}, bytes_of)).get_array();
    if (longest.empty()) return;
    longest.resize(longest.size() * 3 / 4);
    change["cut"] = true;
  }
}

void store_change(const Env& env, const Document& target, const Document& about, Document lists,
                  const std::string& marking) {
  Document counts;
  for (const auto& list : lists) counts[list.key()] = list.value().get_array().size();
  if (std::ranges::all_of(counts, [](const auto& count) { return count.value() == 0; })) return;
  Document change{{"_id", "change:" + text_at(about, "trace_id")},
                  {"dtype", "change"},
                  {"dataset", dataset_of(target)},
                  {"sources", json::array(1, json::value(actor_of(target)))},
                  {"target_id", id_of(target)},
                  {"subject", text(target, "target")},
                  {"counts", std::move(counts)},
                  {"cut", false}};
  for (const Document* more : {&about, &std::as_const(lists)}) change.insert(more->begin(), more->end());
  fill_envelope(change, env.clock.now());
  // With room for a tag, or for the lineage of what an actor makes of it.
  const std::size_t most = env.settings.limits.max_document_bytes;
  cut_to_size(change, most - most / 8);
  Bounds bounds = env.settings.bounds;
  bounds.scope.tighten(marking);
  std::vector<Item> items{{.mode = Mode::ensure, .document = std::move(change)}};
  items.front().lineage = std::make_shared<Lineage>(arrival_lineage(items.front().document, {}, bounds));
  // The report is the intent, and an earlier try at it may have stored this and died.
  items.front().tried_at = 0;
  take_in(env, items, {});
}

void compare(const Env& env, const Trace& trace, Millis due, const Document& target) {
  Record baseline = get_one(env.store, Table::marks, baseline_id(trace.root_id))
                        .value_or(Record{baseline_id(trace.root_id)});
  if (integer_at(baseline.body, "due") >= due) return;
  const TraceWork work(env, trace);
  const Pieces earlier = pieces_in(baseline.body);
  const Pieces complete = complete_pieces(work, earlier);
  // A step's first success is its own baseline.
  const Reach before(trace.root_id, earlier, complete);
  const Reach after(trace.root_id, complete, earlier);
  std::vector<std::string> in_both;
  std::ranges::set_intersection(before.inputs, after.inputs, std::back_inserter(in_both));
  std::erase(in_both, trace.root_id);
  const auto had_baseline = [&](const Revision& revision) {
    const std::string& input = revision.origin.input;
    return revision.origin.trace != trace.id || !before.inputs.contains(input) ||
           (earlier.contains(input) && earlier.at(input).contains(revision.origin.actor));
  };
  const auto as_array = [](const Ids& ids) { return json::array(ids.begin(), ids.end()); };
  if (!earlier.empty()) {
    store_change(
        env, target, {{"trace_id", trace.id}, {"previous_trace_id", string_at(baseline.body, "firing")}},
        {{"appeared", as_array(only_in(env, after.documents, before.documents))},
         {"gone", as_array(only_in(env, before.documents, after.documents))},
         {"changes",
          changes_over_time(env, in_both, integer_at(baseline.body, "until"), work.ended, had_baseline)},
         {"relations_appeared", describe_relations(env, only_in(env, after.relations, before.relations))},
         {"relations_gone", describe_relations(env, only_in(env, before.relations, after.relations))}},
        work.marking);
  }
  baseline.body = {{"firing", trace.id}, {"due", due}, {"until", work.ended}, {"steps", after.steps()}};
  if (!put_records(env.store, Table::marks, {baseline}).front().stored())
    throw_contended("a target's baseline");
}

}  // namespace

void carry_out_report(const Env& env, const Operation& report) {
  const TraceStatus status = read_statuses(env, {text_at(report.details, "trace")}).front();
  if (status.state == TraceState::running) return;
  env.store.transaction([&] {
    if (const auto target = fetch_document(env.store, status.trace.root_id))
      compare(env, status.trace, report.asked, *target);
    drop_operation(env, report.id);
  });
}

}  // namespace starflow
