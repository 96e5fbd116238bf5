#include "graph/documents.hpp"
#include "graph/trace_names.hpp"
#include "graph/trace_search.hpp"
#include "graph/traces.hpp"
#include "http/routes.hpp"
#include "items/arrival.hpp"
#include "model/json.hpp"
#include "service/actors.hpp"
#include "service/changes.hpp"
#include "service/targets.hpp"

namespace starflow::http {
namespace {

HttpResponse get_one_document(const Services& services, Call& call) {
  return json_response(get_document(services.env, call.name));
}

auto about_trace(Document (*operation)(const Env&, const std::string&)) {
  return [operation](const Services& services, Call& call) {
    return json_response(operation(services.env, trace_of(services, call, call.name)));
  };
}

HttpResponse delete_document(const Services& services, Call& call) {
  remove_document(services.env, call.name);
  return done_response(call.name);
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
  return json_response(resume(services.env, trace_of(services, call, call.name),
                              body.empty() ? Document() : parse_body(body, services.env.settings.limits)));
}

HttpResponse patch_schedule(const Services& services, Call& call) {
  return json_response(change_schedule(services.env, call.name,
                                       parse_body(call.request.body, services.env.settings.limits),
                                       call.bearer.name));
}

HttpResponse delete_schedule(const Services& services, Call& call) {
  stop_target(services.env, call.name, call.bearer.name);
  return done_response(call.name);
}

void add_document_routes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/document/{id}", "Read a document", {}, "", "Document", get_one_document});
  routes.push_back(
      {"DELETE", "/document/{id}", "Delete a document, and end its schedule", {}, "", "Ok", delete_document});
  routes.push_back(list_route("/events", "List actor events, newest first",
                              {"actor", "type", "trace", "since"}, "events:Event",
                              [](const Services& services, const Call& call, const Paging& paging) {
                                return list_events(services.env,
                                                   {call.parameter("actor"), call.parameter("type"),
                                                    trace_of(services, call, call.parameter("trace"))},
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
                              [](const Services& services, const Call& /*call*/, const Paging& paging) {
                                return list_schedules(services.env, paging);
                              }));
  routes.push_back({"PATCH",
                    "/schedules/{id}",
                    "Change how often a target recurs, or whether it reports changes",
                    {},
                    "ScheduleChange",
                    "ScheduleChange",
                    patch_schedule});
  routes.push_back({"DELETE",
                    "/schedules/{id}",
                    "End a target's schedule, and keep the target",
                    {},
                    "",
                    "Ok",
                    delete_schedule});
  routes.push_back(
      {"GET", "/actors", "List the local actors", {"limit", "after"}, "", "actors:Actor", get_actors});
}

void add_trace_routes(std::vector<Route>& routes) {
  const auto part_of_trace = [](Listing (*list)(const Env&, const std::string&, const Paging&)) {
    return [list](const Services& services, const Call& call, const Paging& paging) {
      const std::string id = trace_of(services, call, call.name);
      require_trace(services.env, id);
      return list(services.env, id, paging);
    };
  };
  routes.push_back(
      list_route("/traces", "List traces, newest first", {"root", "q", "dataset", "state", "since"},
                 "traces:Trace", [](const Services& services, const Call& call, const Paging& paging) {
                   return find_traces(services.env, services.index.graph(), call.parameter("q"),
                                      {root_meant_by(services.env, services.index.graph(),
                                                     call.parameter("root"), call.parameter("dataset")),
                                       call.parameter("state")},
                                      paging);
                 }));
  routes.push_back(
      {"GET", "/traces/{id}", "A trace's state and counts", {}, "", "Trace", about_trace(get_trace)});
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
                      return json_response(diff_traces(services.env,
                                                       trace_of(services, call, call.parameter("before")),
                                                       trace_of(services, call, call.name)));
                    }});
  routes.push_back({"POST", "/traces/{id}/cancel", "Stop a trace", {}, "", "Trace", about_trace(cancel)});
  routes.push_back({"POST",
                    "/traces/{id}/continue",
                    "Resume a trace, with larger budgets",
                    {},
                    "Budgets",
                    "Trace",
                    post_continue});
}

}  // namespace

Route list_route(std::string_view path, std::string_view summary, std::vector<std::string_view> filters,
                 std::string_view page,
                 std::function<Listing(const Services&, const Call&, const Paging&)> list) {
  filters.insert(filters.end(), {"limit", "after"});
  return {"GET",
          path,
          summary,
          std::move(filters),
          "",
          page,
          [page, list = std::move(list)](const Services& services, Call& call) {
            return list_response(page.substr(0, page.find(':')),
                                 list(services, call, call.paging(services.env.clock.now())));
          }};
}

std::string trace_of(const Services& services, const Call& call, const std::string& name) {
  return trace_meant_by(services.env, services.index.graph(), name, call.parameter("dataset"));
}

void add_query_routes(std::vector<Route>& routes) {
  add_document_routes(routes);
  add_trace_routes(routes);
}

}  // namespace starflow::http
