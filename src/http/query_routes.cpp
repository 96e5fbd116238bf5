#include "graph/documents.hpp"
#include "graph/traces.hpp"
#include "http/routes.hpp"
#include "items/arrival.hpp"
#include "model/json.hpp"
#include "service/actors.hpp"
#include "service/changes.hpp"
#include "service/dead_letters.hpp"
#include "service/export.hpp"
#include "service/targets.hpp"

namespace starflow::http {
namespace {

// A route about the one thing that its path names.
auto about_one(Document (*operation)(const Env&, const std::string&)) {
  return [operation](const Services& services, Call& call) {
    return json_response(operation(services.env, call.name));
  };
}

auto removing(void (*operation)(const Env&, const std::string&)) {
  return [operation](const Services& services, Call& call) {
    operation(services.env, call.name);
    return json_response({{"status", "ok"}, {"id", call.name}});
  };
}

Route list_route(std::string_view path, std::string_view summary, std::vector<std::string_view> filters,
                 std::string_view page, std::function<Listing(const Env&, const Call&, const Paging&)> list) {
  filters.insert(filters.end(), {"limit", "after"});
  return {"GET",
          path,
          summary,
          std::move(filters),
          "",
          page,
          [page, list = std::move(list)](const Services& services, Call& call) {
            return list_response(page.substr(0, page.find(':')),
                                 list(services.env, call, call.paging(services.env.clock.now())));
          }};
}

// A bare array has no place for a cursor, so it is streamed whole.
HttpResponse get_targets(const Services& services, Call& call) {
  const auto next_piece = [&env = services.env, actor = call.name,
                           paging = Paging{.limit = 1000, .since = call.since(services.env.clock.now())},
                           first = true](std::string& piece) mutable {
    Listing page = list_targets(env, actor, paging);
    for (const auto& target : page.items) {
      if (!std::exchange(first, false)) piece += ',';
      append_json(piece, target);
    }
    paging.after = std::move(page.next);
    if (paging.after.empty()) piece += ']';
    return !paging.after.empty();
  };
  HttpResponse response{.body = "[", .stream = next_piece};
  if (!response.stream(response.body)) response.stream = nullptr;
  return response;
}

HttpResponse get_export(const Services& services, Call& call) {
  const auto download = std::make_shared<Export>(
      services.env,
      DocumentFilter{call.parameter("dataset"), call.parameter("dtype"), call.parameter("trace")},
      call.since(services.env.clock.now()), call.parameter("format"));
  HttpResponse response{.content_type = std::string(download->media_type())};
  response.headers.emplace_back(
      "Content-Disposition", "attachment; filename=\"starflow." + std::string(download->extension()) + '"');
  // The first read comes before the status, so that an outage is a 503.
  if (download->next(response.body))
    response.stream = [download](std::string& piece) { return download->next(piece); };
  return response;
}

HttpResponse get_actors(const Services& services, Call& call) {
  const Paging paging = call.paging(services.env.clock.now());
  json::array all = list_actors(services.env, services.actors, &services.activity);
  const auto name_of = [](const json::value& actor) { return string_at(actor.get_object(), "name"); };
  std::ranges::sort(all, {}, name_of);
  Listing page;
  for (auto& actor : all) {
    if (name_of(actor) <= paging.after) continue;
    if (page.items.size() == paging.limit) {
      page.next = name_of(page.items.back());
      break;
    }
    page.items.push_back(std::move(actor));
  }
  return list_response("actors", std::move(page));
}

HttpResponse post_continue(const Services& services, Call& call) {
  const std::string& body = call.request.body;
  return json_response(resume(services.env, call.name,
                              body.empty() ? Document() : parse_body(body, services.env.settings.limits)));
}

HttpResponse post_replay(const Services& services, Call& call) {
  const std::string as = call.parameter("as");
  if (!as.empty() && as != "update") throw BadRequest("as can only be \"update\"");
  return json_response(replay_dead_letter(services.env, call.name, as == "update"));
}

void add_document_routes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/document/{id}", "Read a document", {}, "", "Document", about_one(get_document)});
  routes.push_back({"DELETE",
                    "/document/{id}",
                    "Delete a document, and end its schedule",
                    {},
                    "",
                    "Ok",
                    removing(remove_document)});
  routes.push_back({"GET",
                    "/document/{id}/why",
                    "The chains from roots to a document, and who did not run on it",
                    {},
                    "",
                    "Why",
                    about_one(why)});
  routes.push_back(list_route(
      "/documents", "List documents", {"dataset", "dtype", "trace", "since"}, "documents:Document",
      [](const Env& env, const Call& call, const Paging& paging) {
        return list_documents(
            env, {call.parameter("dataset"), call.parameter("dtype"), call.parameter("trace")}, paging);
      }));
  routes.push_back({"GET",
                    "/export",
                    "Download documents as jsonl, csv, graphml or dot",
                    {"format", "dataset", "dtype", "trace", "since"},
                    "",
                    "application/x-ndjson text/csv application/graphml+xml text/vnd.graphviz",
                    get_export});
  routes.push_back(list_route(
      "/events", "List actor events, newest first", {"actor", "type", "trace", "since"}, "events:Event",
      [](const Env& env, const Call& call, const Paging& paging) {
        return list_events(env, {call.parameter("actor"), call.parameter("type"), call.parameter("trace")},
                           paging);
      }));
  routes.push_back({"GET",
                    "/targets/{actor}",
                    "All of an actor's stored targets",
                    {"since"},
                    "",
                    "[Document]",
                    get_targets});
  routes.push_back(list_route("/schedules", "List the schedules of recurring targets, soonest first", {},
                              "schedules:Schedule",
                              [](const Env& env, const Call& /*call*/, const Paging& paging) {
                                return list_schedules(env, paging);
                              }));
  routes.push_back(
      {"GET", "/actors", "List the local actors", {"limit", "after"}, "", "actors:Actor", get_actors});
}

void add_trace_routes(std::vector<Route>& routes) {
  const auto part_of_trace = [](Listing (*list)(const Env&, const std::string&, const Paging&)) {
    return [list](const Env& env, const Call& call, const Paging& paging) {
      require_trace(env, call.name);
      return list(env, call.name, paging);
    };
  };
  routes.push_back(
      list_route("/traces", "List traces, newest first", {"root", "state", "since"}, "traces:Trace",
                 [](const Env& env, const Call& call, const Paging& paging) {
                   return list_traces(env, {call.parameter("root"), call.parameter("state")}, paging);
                 }));
  routes.push_back(
      {"GET", "/traces/{id}", "A trace's state and counts", {}, "", "Trace", about_one(get_trace)});
  routes.push_back(list_route("/traces/{id}/steps", "List a trace's steps", {"since"}, "steps:Step",
                              part_of_trace(list_steps)));
  routes.push_back(list_route("/traces/{id}/documents",
                              "List what a trace reached, as new, changed or unchanged", {"since"},
                              "documents:Reached", part_of_trace(list_reached)));
  routes.push_back({"GET",
                    "/traces/{id}/diff",
                    "Compare a trace with the firing before it, or with the trace `before`",
                    {"before"},
                    "",
                    "Diff",
                    [](const Services& services, Call& call) {
                      return json_response(diff_traces(services.env, call.parameter("before"), call.name));
                    }});
  routes.push_back({"POST", "/traces/{id}/cancel", "Stop a trace", {}, "", "Trace", about_one(cancel)});
  routes.push_back({"POST",
                    "/traces/{id}/continue",
                    "Resume a trace, with larger budgets",
                    {},
                    "Budgets",
                    "Trace",
                    post_continue});
}

}  // namespace

void add_query_routes(std::vector<Route>& routes) {
  add_document_routes(routes);
  add_trace_routes(routes);
  routes.push_back(list_route("/dead-letters", "List dead letters, newest first", {"since"},
                              "dead_letters:DeadLetter",
                              [](const Env& env, const Call& /*call*/, const Paging& paging) {
                                return list_dead_letters(env, paging);
                              }));
  routes.push_back({"GET",
                    "/dead-letters/{id}",
                    "Read a dead letter, with its whole original",
                    {},
                    "",
                    "DeadLetter",
                    about_one(get_dead_letter)});
  routes.push_back({"POST",
                    "/dead-letters/{id}/replay",
                    "Process a dead letter again; with as=update, as a patch",
                    {"as"},
                    "",
                    "Replayed",
                    post_replay});
  routes.push_back(
      {"DELETE", "/dead-letters/{id}", "Drop a dead letter", {}, "", "Ok", removing(drop_dead_letter)});
}

}  // namespace starflow::http
