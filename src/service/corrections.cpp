#include "service/corrections.hpp"

#include <fmt/core.h>

#include "graph/retractions.hpp"
#include "graph/search.hpp"
#include "graph/show.hpp"
#include "graph/trace_names.hpp"
#include "graph/traces.hpp"
#include "model/annotation.hpp"
#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/text.hpp"
#include "pipeline/operations/derivations.hpp"
#include "pipeline/operations/erasure.hpp"
#include "pipeline/operations/operations.hpp"
#include "pipeline/operations/rerun.hpp"
#include "pipeline/operations/tagging.hpp"
#include "ports/log.hpp"
#include "search/expiry.hpp"
#include "service/request_body.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostListedIds = 20;

// All of the request's dataset, if it has no query.
void for_each_match(const Correcting& by, const RequestBody& asked,
                    const std::function<void(const std::vector<Record>&)>& visit) {
  DocumentFilter filter{.dataset = asked.text("dataset"), .dtypes = listed_words({asked.text("dtype")})};
  if (asked.has("query")) filter.query = asked.text(asked.one_of({"query"}));
  Paging paging{.limit = kPageRecords};
  do {
    Listing page = find_documents(by.env, by.graph, filter, paging);
    visit(map_to(page.items, [](json::value& item) {
      Document& document = item.get_object();
      return Record{text_at(document, "_id"), text_at(document, "_rev"), std::move(document)};
    }));
    paging.after = std::move(page.next);
  } while (!paging.after.empty());
}

void check_narrowing(const RequestBody& asked, std::string_view what) {
  if (asked.has("dtype") && what != "query") throw Invalid("dtype narrows a query, so give one");
}

std::vector<std::string> documents_named(const Correcting& by, const RequestBody& asked) {
  std::vector<std::string> ids;
  for (const std::string& text : asked.texts("values")) {
    const std::string id =
        ids.emplace_back(any_document_meant_by(by.env, by.graph, text, asked.text("dataset")));
    const auto document = id == text ? std::nullopt : fetch_document(by.env.store, id);
    for (const std::string& other : document ? namesakes_of(by.graph, *document) : std::set<std::string>()) {
      if (other != id) ids.push_back(other);
    }
  }
  return ids;
}

json::array first_few(const std::vector<std::string>& ids) {
  const auto few = std::span(ids).first(std::min(ids.size(), kMostListedIds));
  json::array listed(few.begin(), few.end());
  return listed;
}

// The retraction that names them all, if there is one.
std::optional<Document> retracted_already(const Env& env, const std::vector<std::string>& ids) {
  const auto shelved = load_shelved(env, ids);
  InForce in_force(env);
  for (const std::string& id : shelved.front().bars) {
    if (in_force.has(id) &&
        std::ranges::all_of(shelved, [&](const Shelved& each) { return each.bars.contains(id); }))
      return get_retraction(env, id);
  }
  return std::nullopt;
}

json::array checked_tags(const std::vector<std::string>& tags) {
  json::array checked;
  for (const std::string& tag : tags) checked.emplace_back(checked_tag(tag));
  return checked;
}

}  // namespace

void finish_earlier_operations(const Env& env) {
  try {
    finish_operations(env, env.clock.now());
  } catch (const Invalid& error) {
    log::warning(error.what());
  }
}

Document retract(const Correcting& by, const Document& request) {
  const Env& env = by.env;
  const RequestBody asked(request,
                          {"values", "query", "trace", "actor", "dataset", "dtype", "reason", "dry_run"});
  const std::string_view what = asked.one_of({"values", "query", "trace", "actor"});
  const bool is_dry = asked.flag("dry_run");
  check_narrowing(asked, what);
  check_note(asked.text("reason"));
  if (what == "actor" && asked.has("dataset"))
    throw Invalid("an actor's work is retracted in all datasets, so name none");
  if (!is_dry) finish_earlier_operations(env);

  FieldWriter details;
  RetractionPlan plan;
  if (what == "values") {
    const auto ids = documents_named(by, asked);
    if (auto earlier = is_dry ? std::nullopt : retracted_already(env, ids))
      return (*earlier)["already"] = true, *earlier;
    plan.name(env, ids);
    details.body["ids"] = first_few(ids);
    details("named", ids.size());
  } else if (what == "query") {
    std::size_t named = 0;
    for_each_match(by, asked, [&](const auto& documents) {
      named += documents.size(), plan.name(env, map_to(documents, &Record::id));
    });
    details("query", asked.text(what));
    details("dtype", asked.text("dtype"));
    details("named", named);
  } else if (what == "actor") {
    plan_for_actor(env, asked.text(what), plan);
    details("actor", asked.text(what));
  } else {
    const std::string id = trace_meant_by(env, by.graph, asked.text(what), asked.text("dataset"));
    require_trace(env, id);
    details("trace", id);
    details("cancels", !is_dry && read_statuses(env, {id}).front().state == TraceState::running);
    if (is_dry) plan_for_trace(env, id, plan);
  }
  details("reason", asked.text("reason"));
  if (is_dry) {
    for (const auto& member : plan.preview(env).to_json()) details.body[member.key()] = member.value();
    return details("dry_run", true), details.body;
  }
  if (what != "trace" && plan.entries.size() == 0) {
    throw NotFound(what == "actor" ? fmt::format("no actor named \"{}\" has derived anything",
                                                 printable(asked.text(what)))
                                   : "no document matches the query");
  }
  const Operation retraction = Operation::asked_now(env, operation::kRetract, by.key_name, details.body);
  plan.entries.commit(env, retraction);
  return describe_retraction(carry_out_retraction(env, retraction));
}

Document restore(const Correcting& by, const std::string& id) {
  // Before the others, among which it may be.
  const Operation done = carry_out_restore(by.env, begin_restore(by.env, id, by.key_name));
  finish_earlier_operations(by.env);
  return {{"id", id}, {"restored", done.details.at("restored")}};
}

Document rerun(const Correcting& by, const Document& request) {
  const Env& env = by.env;
  const RequestBody asked(request, {"actor", "query", "dataset", "dtype", "all", "replace", "dry_run"});
  const LocalActor* actor = env.actors.find(asked.text(asked.one_of({"actor"})));
  if (actor == nullptr)
    throw Invalid(fmt::format("no enabled actor is named \"{}\"; there are: {}",
                              printable(asked.text("actor")), env.actors.names()));
  if (actor->on.empty())
    throw Invalid(
        fmt::format("{} subscribes to nothing: it has no `on`, and runs only on targets", actor->name));
  const bool replaces = asked.flag("replace");
  const bool all = asked.flag("all") || replaces;
  if (!asked.flag("dry_run")) finish_earlier_operations(env);
  Plan plan;
  for_each_match(by, asked, [&](const auto& documents) { plan_rerun(env, *actor, all, documents, plan); });
  std::vector<std::string> some;
  plan.for_each_part([&](const std::vector<Document>& entries) {
    if (some.empty()) some = planned(entries, "document");
  });
  Document answer{{"actor", actor->name}, {"inputs", plan.size()}, {"input_ids", first_few(some)}};
  if (asked.flag("dry_run")) answer["dry_run"] = true;
  if (asked.flag("dry_run") || plan.size() == 0) return answer;
  const Operation operation = Operation::asked_now(env, operation::kRerun, by.key_name,
                                                   {{"actor", actor->name}, {"replace", replaces}});
  plan.commit(env, operation);
  carry_out_rerun(env, operation);
  answer["trace_id"] = trace_of_rerun(operation.id);
  return answer;
}

Document tag_documents(const Correcting& by, const Document& request) {
  const RequestBody asked(request, {"values", "query", "dataset", "dtype", "add", "remove", "note"});
  const std::string_view what = asked.one_of({"values", "query"});
  check_narrowing(asked, what);
  Document details{{"add", checked_tags(asked.texts("add"))},
                   {"remove", checked_tags(asked.texts("remove"))}};
  check_note(asked.text("note"));
  if (asked.has("note")) details["note"] = asked.text("note");
  if (!asked.has("note") && asked.texts("add").empty() && asked.texts("remove").empty())
    throw Invalid("give one or more of: add, remove, note");
  finish_earlier_operations(by.env);
  Plan plan;
  for (const std::string& id : documents_named(by, asked))
    require_in_graph(by.env, id), plan.add({{"document", id}});
  if (what == "query") {
    for_each_match(by, asked, [&](const std::vector<Record>& documents) {
      for (const Record& document : documents) plan.add({{"document", document.id}});
    });
  }
  const Operation tagging = Operation::asked_now(by.env, operation::kTag, by.key_name, std::move(details));
  plan.commit(by.env, tagging);
  Document answer = carry_out_tagging(by.env, tagging);
  answer["matched"] = plan.size();
  return answer;
}

Document describe_dataset(const Env& env, const Graph& graph, const std::string& name) {
  std::int64_t documents = 0;
  for (const auto& [dtype, count] : count_documents(graph, name)) documents += count;
  std::int64_t retractions = 0;
  for_each_record(env.store, {.table = Table::operations, .list = std::string(operation::kRetractions)},
                  [&](const Record& record) {
                    retractions += std::ranges::count(array_at(object_at(record.body, "details"), "datasets"),
                                                      json::value(name));
                  });
  if (documents + retractions == 0)
    throw NotFound(
        fmt::format("no dataset is named \"{}\"; `starflow datasets` lists them", printable(name)));
  return {{"name", name}, {"documents", documents}, {"retractions", retractions}};
}

Document erase_dataset(const Correcting& by, const std::string& name) {
  const Env& env = by.env;
  describe_dataset(env, by.graph, name);
  finish_earlier_operations(env);
  const Operation erasure = Operation::asked_now(env, operation::kErase, by.key_name, {{"dataset", name}});
  put_records(env.store, Table::operations, {erasure.to_record()});
  Document erased = carry_out_erasure(env, erasure);
  by.graph.index.catch_up({});
  search::expire_sightings(by.graph.index, env.clock.now(), [] { return false; });
  erased["name"] = name;
  return erased;
}

}  // namespace starflow
