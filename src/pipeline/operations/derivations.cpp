#include "pipeline/operations/derivations.hpp"

#include "model/fields.hpp"
#include "model/text.hpp"
#include "pipeline/operations/trace_work.hpp"
#include "pipeline/records/revision.hpp"
#include "pipeline/support/reverts.hpp"

namespace starflow {
namespace {

using OriginVisitor = std::function<void(const OriginOf&)>;

void for_each_origin_of(const Env& env, TemporarySet& document_ids, const OriginVisitor& visit) {
  document_ids.for_each_part([&](const std::vector<std::string>& ids) {
    for_each_located(env, ids, [&](const std::vector<Whereabouts>& places) {
      auto documents = map_to(places, &Whereabouts::document);
      std::erase(documents, nullptr);
      const auto firsts = first_origins(env, documents);
      std::ranges::for_each(firsts, visit);
      for_each_further_origin(env, firsts, visit);
    });
  });
}

std::string work_key(std::string_view input, std::string_view actor) {
  return to_json(json::array{json::string(input), json::string(actor)});
}

// The transients that an actor gave, and those that others made of them. What came of these rests on the
// actor's input, and so would outlast the actor's own derivations.
void find_transients(const Env& env, const std::string& actor, TemporarySet& transients) {
  TemporaryMap made_of;
  for_each_step(env, {}, [&](const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      if (step.outputs.transients.empty()) continue;
      for (const std::string& id : step.outputs.transients) {
        if (step.actor == actor) transients.insert(id);
      }
      if (step.anchor != step.input_id)
        made_of.set(step.input_id, made_of.get(step.input_id) + join(step.outputs.transients, "\n") + '\n');
    }
    return true;
  });
  transients.for_each_part([&](const std::vector<std::string>& ids) {
    for (const std::string& id : ids) {
      const std::string made = made_of.get(id);
      for (std::string_view rest = made; !rest.empty();) transients.insert(take_until(rest, '\n'));
    }
  });
}

// The other traces that have come to the work of one.
class Sharers {
 public:
  Sharers(const Env& env, const std::string& trace_id) : env_(env), in_force_(env) {
    TemporarySet inputs;
    for_each_step(env, steps_of_trace(trace_id), [&](const std::vector<Step>& steps) {
      for (const Step& step : steps) inputs.insert(step.anchor);
      return true;
    });
    for_each_shared_step(env, load_trace(env, trace_id),
                         [&](const Step& step) { inputs.insert(step.anchor); });
    TemporarySet others;
    for_each_origin_of(env, inputs, [&](const OriginOf& of) { others.insert(of.origin.trace); });
    inputs.for_each_part([&](const std::vector<std::string>& ids) {
      for_each_found(env.store, Table::traces, By::link, ids, [&](const std::vector<Record>& traces) {
        for (const Record& trace : traces) others.insert(string_at(trace.body, "id"));
      });
    });
    others.for_each_part([&](const std::vector<std::string>& ids) {
      const auto tallies = env.store.tally(ids);
      for (std::size_t i = 0; i < ids.size(); ++i) {
        if (ids[i] != trace_id && count_of(tallies[i], "shared") > 0) add(load_trace(env, ids[i]));
      }
    });
  }

  /// By trace: the retractions that have taken that one back. It has at most one that none has.
  Document of(std::string_view input, std::string_view actor) {
    const std::string known = by_work_.get(work_key(input, actor));
    return known.empty() ? Document() : parse_object(known);
  }

  bool keep(std::string_view input, std::string_view actor) { return any_counts(of(input, actor)); }

 private:
  static bool any_counts(const Document& traces) {
    return std::ranges::any_of(traces, [](const auto& trace) { return trace.value().as_array().empty(); });
  }

  void add(Trace trace) {
    std::erase_if(trace.void_by, [&](const std::string& id) { return !in_force_.has(id); });
    for_each_shared_step(env_, trace, [&](const Step& step) {
      Document traces = of(step.input_id, step.actor);
      if (step.state != StepState::done || any_counts(traces)) return;
      traces[trace.id] = json::array(trace.void_by.begin(), trace.void_by.end());
      by_work_.set(work_key(step.input_id, step.actor), to_json(traces));
    });
  }

  const Env& env_;
  InForce in_force_;
  TemporaryMap by_work_;
};

}  // namespace

void plan_for_trace(const Env& env, const std::string& trace_id, RetractionPlan& plan) {
  Sharers sharers(env, trace_id);
  TemporarySet documents;
  const auto for_each_of_trace = [&](Table table, const std::function<void(const Record&)>& visit) {
    for_each_found(env.store, table, By::trace, std::span(&trace_id, 1),
                   [&](const std::vector<Record>& records) { std::ranges::for_each(records, visit); });
  };
  for_each_record(env.store, {.trace = trace_id},
                  [&](const Record& document) { documents.insert(document.id); });
  for_each_of_trace(Table::shelf,
                    [&](const Record& shelved) { documents.insert(string_at(shelved.body, "id")); });
  for_each_of_trace(Table::origins,
                    [&](const Record& origin) { documents.insert(string_at(origin.body, "output")); });
  for_each_origin_of(env, documents, [&](const OriginOf& of) {
    if (of.origin.trace != trace_id) return;
    plan.take_back(of);
    for (const auto& sharer : sharers.of(of.origin.input, of.origin.actor)) {
      OriginOf theirs{of.document_id,
                      of.life,
                      {of.origin.input, of.origin.actor, sharer.key(), of.origin.anchor, of.origin.void_by,
                       of.origin.fields}};
      for (const auto& id : sharer.value().as_array()) theirs.origin.void_by.emplace(id.as_string());
      plan.keep(theirs, of, sharer.value().as_array().empty());
    }
  });
  for_each_of_trace(Table::history, [&](const Record& revision) {
    if (!sharers.keep(string_at(revision.body, "input"), string_at(revision.body, "actor")))
      plan.take_back_change(revision);
  });
  const auto take_back = [&](const Step& step) {
    if (step.state == StepState::done && !sharers.keep(step.input_id, step.actor))
      plan.take_back_step(step.id);
  };
  for_each_step(env, steps_of_trace(trace_id), [&](const std::vector<Step>& steps) {
    return std::ranges::for_each(steps, take_back), true;
  });
  // And those of a retracted trace that were kept for this one's sake.
  std::map<std::string, bool> is_retracted;
  for_each_shared_step(env, load_trace(env, trace_id), [&](const Step& step) {
    const std::string& owner = step.lineage.trace_id;
    if (!is_retracted.contains(owner)) is_retracted[owner] = !load_trace(env, owner).void_by.empty();
    if (is_retracted.at(owner)) take_back(step);
  });
}

void plan_for_actor(const Env& env, const std::string& actor, RetractionPlan& plan) {
  TemporarySet documents;
  const auto note = [&](const Document& document) {
    if (Origin::told_by(document).actor == actor) documents.insert(id_of(document));
  };
  TemporarySet transients;
  find_transients(env, actor, transients);
  const auto is_its = [&](const Record& record, std::string_view input = "input") {
    return string_at(record.body, "actor") == actor || transients.contains(string_at(record.body, input));
  };
  for_each_record(env.store, {}, [&](const Record& document) { note(document.body); });
  for_each_record(env.store, {.table = Table::shelf},
                  [&](const Record& shelved) { note(object_at(shelved.body, "document")); });
  for_each_record(env.store, {.table = Table::origins}, [&](const Record& origin) {
    if (is_its(origin)) documents.insert(string_at(origin.body, "output"));
  });
  for_each_origin_of(env, documents, [&](const OriginOf& of) {
    if (of.origin.actor == actor || transients.contains(of.origin.input)) plan.take_back(of);
  });
  for_each_record(env.store, {.table = Table::history}, [&](const Record& revision) {
    if (is_its(revision)) plan.take_back_change(revision);
  });
  // Last, so that no step whose outputs are void still counts as done.
  for_each_record(env.store, {.table = Table::steps}, [&](const Record& step) {
    if (is_its(step, "on") && string_at(step.body, "state") == state_name(StepState::done))
      plan.take_back_step(step.id);
  });
}

void for_each_origin_below(const Env& env, const std::vector<std::string>& anchors,
                           const OriginVisitor& visit) {
  TemporarySet documents;
  for_each_dependent(env, anchors, [&](std::string_view id) { documents.insert(id); });
  InForce in_force(env);
  for_each_origin_of(env, documents, [&](const OriginOf& of) {
    if (!in_force.has_any(of.origin.void_by)) visit(of);
  });
}

void plan_for_replacement(const Env& env, const std::vector<Step>& steps, RetractionPlan& plan) {
  std::map<std::string_view, const Step*> by_input;
  for (const Step& step : steps) by_input[step.input_id] = &step;
  const auto step_for = [&](const Origin& earlier) -> const Step* {
    const auto found = by_input.find(earlier.input);
    const bool is_replaced = found != by_input.end() && found->second->actor == earlier.actor &&
                             found->second->lineage.trace_id != earlier.trace;
    return is_replaced ? found->second : nullptr;
  };
  const auto inputs = map_to(steps, &Step::input_id);
  std::map<std::string, OriginOf> given_again;
  for_each_origin_below(env, inputs, [&](const OriginOf& of) {
    if (of.origin.input != of.origin.anchor && by_input.contains(of.origin.anchor)) {
      const Step& step = *by_input.at(of.origin.anchor);
      const auto earlier = std::move(load_steps(env, {step_id_in(of.origin.trace, step.claim_id())}).front());
      const auto gave = [&](const Step& each) {
        return std::ranges::binary_search(each.outputs.transients, of.origin.input);
      };
      if (earlier && gave(*earlier) && !gave(step)) plan.take_back(of), plan.take_back_step(earlier->id);
    }
    const Step* step = step_for(of.origin);
    if (step == nullptr || std::ranges::binary_search(step->outputs.relations, of.document_id)) return;
    if (std::ranges::binary_search(step->outputs.emitted, of.document_id)) {
      if (of.is_first) given_again.emplace(of.document_id, of);
      return;
    }
    plan.take_back(of);
    plan.take_back_step(step_id_in(of.origin.trace, step->claim_id()));
  });
  // Such a document stays by its new origin, and loses the fields that only the old one gave.
  for_each_stored(env.store, Table::documents,
                  map_to(given_again, [](const auto& each) { return each.first; }),
                  [&](const std::vector<Record>& records) {
                    for (const Record& record : records) {
                      const OriginOf& first = given_again.at(record.id);
                      const auto& fields = step_for(first.origin)->outputs.fields;
                      const auto is_given = [&](const FieldPath& path) {
                        return std::ranges::binary_search(fields, field_key(record.id, path));
                      };
                      if (!std::ranges::includes(fields, field_keys(record.body)) &&
                          !std::ranges::all_of(fields_first_given(env, record.body), is_given))
                        plan.take_back(first);
                    }
                  });
  InForce in_force(env);
  for_each_found(env.store, Table::history, By::parent, inputs, [&](const std::vector<Record>& records) {
    for (const Record& record : records) {
      const Revision revision = Revision::from_record(record);
      const Step* step = step_for(revision.origin);
      for (const FieldChange& change : revision.changes) {
        const std::string field = field_key(revision.document_id, change.path);
        if (step != nullptr && !std::ranges::binary_search(step->outputs.fields, field) &&
            !revision.is_void(change.path, in_force))
          plan.take_back_change(record, field);
      }
    }
  });
}

}  // namespace starflow
