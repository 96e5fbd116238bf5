// Finding documents, and asking about them.
#include "graph/retractions.hpp"
#include "graph/search_summary.hpp"
#include "graph/show.hpp"
#include "graph/traces.hpp"
#include "graph/walks.hpp"
#include "http/routes.hpp"
#include "model/text.hpp"
#include "service/export.hpp"

namespace starflow::http {
namespace {

DocumentFilter filter_of(const Services& services, const Call& call) {
  DocumentFilter filter{.dataset = call.parameter("dataset"),
                        .dtypes = listed_words(call.parameters("dtype")),
                        .trace = trace_of(services, call, call.parameter("trace")),
                        .seen_since = call.since(services.env.clock.now(), "seen_since")};
  if (!call.parameter("q").empty()) filter.query = call.parameter("q");
  return filter;
}

std::string document_of(const Services& services, const Call& call, const std::string& name) {
  std::string id = any_document_of(services, call, name);
  require_in_graph(services.env, id);
  return id;
}

WalkFilter walk_filter_of(const Call& call) {
  WalkFilter filter = WalkFilter::as_typed(call.parameters("predicate"), call.parameter("direction"),
                                           call.parameters("dtype"));
  filter.any_end = call.flag("any_end");
  return filter;
}

Listing get_documents(const Services& services, const Call& call, const Paging& paging) {
  return find_documents(services.env, services.index.graph(), filter_of(services, call), paging);
}

HttpResponse get_count(const Services& services, Call& call) {
  return json_response(
      {{"count", search_documents(services.index.graph(), filter_of(services, call), {.limit = 0}).total}});
}

HttpResponse get_summary(const Services& services, Call& call) {
  return json_response(summarise_search(services.env, services.index.graph(), filter_of(services, call)));
}

HttpResponse get_export(const Services& services, Call& call) {
  const ExportRequest request{filter_of(services, call), listed_words(call.parameters("columns")),
                              !call.parameter("defang").empty() && call.flag("defang")};
  // Once the answer has begun, a wait that is given up can only break it off.
  if (request.filter.query || request.filter.seen_since)
    services.index.graph().index.catch_up(services.index.graph().give_up);
  const auto download = std::make_shared<Export>(services.env, request, call.since(services.env.clock.now()),
                                                 call.parameter("format"));
  const auto next = [download, &index = services.index](std::string& piece) {
    return download->next(index.graph(), piece);
  };
  HttpResponse response{.content_type = std::string(download->media_type())};
  response.headers.emplace_back(
      "Content-Disposition", "attachment; filename=\"starflow." + std::string(download->extension()) + '"');
  // The first read comes before the status, so that an outage is a 503.
  if (next(response.body)) response.stream = next;
  return response;
}

HttpResponse get_shown(const Services& services, Call& call) {
  return json_response(
      show_document(services.index.graph(), document_of(services, call, call.name), call.flag("any_end")));
}

HttpResponse get_why(const Services& services, Call& call) {
  return json_response(why(services.env, any_document_of(services, call, call.name)));
}

Listing get_related(const Services& services, const Call& call, const Paging& paging) {
  return list_related(services.index.graph(), document_of(services, call, call.name), call.whole("depth", 1),
                      walk_filter_of(call), paging);
}

Listing get_path(const Services& services, const Call& call, const Paging& paging) {
  const std::string from = document_of(services, call, call.parameter("from"));
  return list_path(services.index.graph(), from, document_of(services, call, call.parameter("to")),
                   walk_filter_of(call), paging);
}

Listing get_common(const Services& services, const Call& call, const Paging& paging) {
  const auto ids = map_to(call.parameters("id"),
                          [&](const std::string& name) { return document_of(services, call, name); });
  return list_common(services.index.graph(), ids, walk_filter_of(call), paging);
}

}  // namespace

std::string any_document_of(const Services& services, const Call& call, const std::string& name) {
  if (name.empty()) throw BadRequest("a document is not named; /openapi.json lists this route's parameters");
  return any_document_meant_by(services.env, services.index.graph(), name, call.parameter("dataset"));
}

void add_graph_routes(std::vector<Route>& routes) {
  routes.push_back(list_route("/documents", "List documents, or search them with q",
                              {"q", "dataset", "dtype", "trace", "since", "seen_since"}, "documents:Document",
                              get_documents));
  routes.push_back({"GET",
                    "/documents/count",
                    "How many documents match",
                    {"q", "dataset", "dtype", "seen_since"},
                    "",
                    "Count",
                    get_count});
  routes.push_back({"GET",
                    "/documents/summary",
                    "How many documents match, by dtype and by dataset",
                    {"q", "dataset", "dtype", "seen_since"},
                    "",
                    "Summary",
                    get_summary});
  routes.push_back({"GET",
                    "/export",
                    "Download documents as jsonl, csv, graphml, dot, list, stix or misp",
                    {"format", "q", "dataset", "dtype", "trace", "since", "seen_since", "columns", "defang"},
                    "",
                    "application/x-ndjson text/csv application/graphml+xml text/vnd.graphviz text/plain "
                    "application/stix+json application/json",
                    get_export});
  routes.push_back({"GET",
                    "/document/{id}/show",
                    "A document, by id or value, with its sightings and its relations by predicate",
                    {"dataset", "any_end"},
                    "",
                    "Shown",
                    get_shown});
  routes.push_back({"GET",
                    "/document/{id}/why",
                    "The chains from roots to a document, and who did not run on it",
                    {"dataset"},
                    "",
                    "Why",
                    get_why});
  routes.push_back(list_route("/document/{id}/related", "The documents around one, the nearest first",
                              {"depth", "predicate", "direction", "dtype", "dataset", "any_end"},
                              "related:Walked", get_related));
  routes.push_back(list_route("/path", "A shortest way between two documents",
                              {"from", "to", "predicate", "direction", "dataset"}, "path:Walked", get_path));
  routes.push_back(list_route("/common", "The neighbours that documents share; give id for each",
                              {"id", "predicate", "direction", "dtype", "dataset"}, "common:Walked",
                              get_common));
}

}  // namespace starflow::http
