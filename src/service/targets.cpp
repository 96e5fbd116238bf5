#include "service/targets.hpp"

#include <fmt/core.h>

#include <map>

#include "graph/documents.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/records/trace.hpp"
#include "pipeline/timers/schedules.hpp"
#include "pipeline/traces/status.hpp"
#include "ports/records.hpp"
#include "service/request_body.hpp"

namespace starflow {
namespace {

// Each field goes where the target's generation has it. Returns the target as it then is.
Document patch_recurring(const Env& env, const std::string& id, const Document& fields,
                         const std::string& key_name) {
  const Document target = get_document(env, id);
  if (!is_target(target) || !is_recurring(target)) {
    throw Invalid(
        fmt::format("\"{}\" is not a recurring target; to stop a one-shot, cancel its trace", printable(id)));
  }
  const Document& data = object_at(target, "data");
  std::vector<Item> patch(1);
  patch.front() = {.mode = Mode::patch, .document = {{"_id", id}, {"dtype", "target"}}};
  patch.front().key_name = key_name;
  Document& top = patch.front().document;
  for (const auto& member : fields) {
    const bool is_inner =
        data.contains(member.key()) || (!target.contains(member.key()) && data.contains("recurring"));
    (is_inner ? top.emplace("data", Document()).first->value().get_object() : top)[member.key()] =
        member.value();
  }
  const Outcome outcome = submit(env, patch).front();
  if (outcome.rejected()) throw Invalid(outcome.message);
  return get_document(env, id);
}

}  // namespace

json::value seconds_value(Millis span) {
  return span % 1000 == 0 ? json::value(span / 1000) : json::value(static_cast<double>(span) / 1000);
}

Document make_target(std::string_view actor, std::string_view subject, std::string_view dataset, Millis every,
                     Millis now) {
  if (!is_utf8(subject) || !is_utf8(dataset))
    throw Invalid(fmt::format("the target \"{}\" or its dataset is not UTF-8", printable(subject)));
  if (subject.empty()) throw Invalid("a target must not be empty");
  Document target{{"dtype", "target"},
                  {"dataset", dataset},
                  {"actor", actor},
                  {"target", subject},
                  {"delay", seconds_value(every)},
                  {"recurring", every > 0},
                  {"options", json::array()},
                  {"sources", json::array()}};
  if (dataset.empty()) target.stable_erase("dataset");
  fill_envelope(target, now);
  return target;
}

void give_datasets(const Env& env, const std::vector<Item*>& targets) {
  const auto named = get_records(
      env.store, Table::documents, map_to(targets, [](const Item* target) {
        const std::string_view subject = text(target->document, "target");
        return std::string(!target->document.contains("dataset") && could_be_id(subject) ? subject : "");
      }));
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto& record = named[i];
    targets[i]->document.emplace("dataset", record ? dataset_of(record->body) : "default");
  }
}

Listing list_targets(const Env& env, const std::string& actor, const Paging& paging) {
  Listing all = list_documents(env, {.dtypes = {"target"}}, paging);
  Listing listing{.next = std::move(all.next)};
  for (auto& target : all.items) {
    if (actor.empty() || actor_of(target.get_object()) == actor) listing.items.push_back(std::move(target));
  }
  return listing;
}

void add_next_firings(const Env& env, json::array& targets) {
  if (targets.empty()) return;
  std::vector<std::string> ids;
  for (const auto& target : targets) ids.push_back(schedule_id(id_of(target.get_object())));
  const auto schedules = env.store.get(Table::schedules, ids);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (const auto& schedule = schedules[i])
      targets[i].get_object()["_next"] = format_time(integer_at(schedule->body, "due"));
  }
}

Listing list_schedules(const Env& env, const Paging& paging) {
  Page page = env.store.list({.table = Table::schedules, .after = paging.after, .limit = paging.limit});
  Listing listing{.next = std::move(page.next)};
  if (page.records.empty()) return listing;
  std::vector<std::string> ids;
  ids.reserve(page.records.size());
  for (const auto& schedule : page.records) ids.emplace_back(string_at(schedule.body, "link"));
  const auto targets = env.store.get(Table::documents, ids);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto& target = targets[i];
    if (!target) continue;
    const Document& schedule = page.records[i].body;
    listing.items.emplace_back(Document{{"id", ids[i]},
                                        {"actor", actor_of(target->body)},
                                        {"target", text(target->body, "target")},
                                        {"dataset", dataset_of(target->body)},
                                        {"every", static_cast<double>(integer_at(schedule, "wait")) / 1000},
                                        {"next", format_time(integer_at(schedule, "due"))},
                                        {"last_trace", string_at(schedule, "last_trace")}});
    if (reports_changes(target->body)) listing.items.back().get_object()["report_changes"] = true;
  }
  return listing;
}

void stop_target(const Env& env, const std::string& id, const std::string& key_name) {
  patch_recurring(env, id, {{"recurring", false}}, key_name);
}

Document change_schedule(const Env& env, const std::string& id, const Document& request,
                         const std::string& key_name) {
  const RequestBody asked(request, {"every", "report_changes"});
  if (request.empty()) throw Invalid("give one or both of: every, report_changes");
  Document fields;
  if (const auto* every = request.if_contains("every")) {
    if (!every->is_number() || every->to_number<double>() < 1)
      throw Invalid("every must be a number of seconds, at least 1");
    fields["delay"] = *every;
  }
  if (asked.has("report_changes")) fields["report_changes"] = asked.flag("report_changes");
  const Document target = patch_recurring(env, id, fields, key_name);
  return {{"id", id},
          {"every", static_cast<double>(delay_of(target)) / 1000},
          {"report_changes", reports_changes(target)}};
}

void take_up_unfinished(const Env& env, const std::vector<Item*>& targets) {
  if (targets.empty()) return;
  std::map<std::string, std::vector<Item*>> requests;
  for (Item* target : targets)
    requests["request-" + content_hash(target->document).substr(7, 32)].push_back(target);
  std::vector<std::string> ids;
  ids.reserve(requests.size());
  for (const auto& [id, items] : requests) ids.push_back(id);
  auto marks = env.store.get(Table::marks, ids);
  std::vector<std::string> traces;
  traces.reserve(marks.size());
  for (const auto& mark : marks) traces.emplace_back(mark ? string_at(mark->body, "trace") : "none");
  const auto statuses = read_statuses(env, traces);

  const auto lineage_of = [&](const Item& item) {
    return arrival_lineage(item.document, lineage_in(item.document), env.settings.bounds);
  };
  std::vector<Record> remembered;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const std::vector<Item*>& items = requests.at(ids[i]);
    Record mark = std::move(marks[i]).value_or(Record{.id = ids[i]});
    if (statuses[i].state != TraceState::running) {
      mark.body = {{"target", id_of(items.front()->document)},
                   {"trace", lineage_of(*items.front()).trace_id},
                   {"list", kRequestMarks},
                   {"at", env.clock.now()}};
      remembered.push_back(mark);
    }
    for (Item* item : items) {
      item->document["_id"] = string_at(mark.body, "target");
      if (item->lineage) item->lineage = std::make_shared<Lineage>(lineage_of(*item));
    }
  }
  put_records(env.store, Table::marks, remembered);
}

}  // namespace starflow
