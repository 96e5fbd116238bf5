// Correcting the graph, and reading what was corrected.
#include "graph/history.hpp"
#include "graph/retractions.hpp"
#include "graph/show.hpp"
#include "http/routes.hpp"
#include "items/arrival.hpp"
#include "service/corrections.hpp"

namespace starflow::http {
namespace {

Correcting correcting(const Services& services, const Call& call) {
  return {services.env, services.index.graph(), call.bearer.name};
}

auto with_body(Document (*operation)(const Correcting&, const Document&)) {
  return [operation](const Services& services, Call& call) {
    return json_response(
        operation(correcting(services, call), parse_body(call.request.body, services.env.settings.limits)));
  };
}

auto with_name(Document (*operation)(const Correcting&, const std::string&)) {
  return [operation](const Services& services, Call& call) {
    return json_response(operation(correcting(services, call), call.name));
  };
}

HttpResponse get_one_retraction(const Services& services, Call& call) {
  return json_response(get_retraction(services.env, call.name));
}

Listing get_retractions(const Services& services, const Call& /*call*/, const Paging& paging) {
  return list_retractions(services.env, paging);
}

Listing get_history(const Services& services, const Call& call, const Paging& paging) {
  return list_history(services.env, services.index.graph(), any_document_of(services, call, call.name),
                      paging);
}

Listing get_datasets(const Services& services, const Call& /*call*/, const Paging& paging) {
  return list_datasets(services.index.graph(), paging);
}

}  // namespace

void add_correction_routes(std::vector<Route>& routes) {
  routes.insert(
      routes.end(),
      {
          {"POST",
           "/retractions",
           "Retract documents, or what a trace or an actor derived",
           {},
           "Retract",
           "Retraction",
           with_body(retract)},
          list_route("/retractions", "List retractions, newest first", {"since"}, "retractions:Retraction",
                     get_retractions),
          {"GET", "/retractions/{id}", "Read a retraction", {}, "", "Retraction", get_one_retraction},
          {"POST", "/retractions/{id}/restore", "Undo a retraction", {}, "", "Restored", with_name(restore)},
          {"POST",
           "/reruns",
           "Run an actor on stored documents",
           {},
           "Rerun",
           "RerunStarted",
           with_body(rerun)},
          {"POST",
           "/tags",
           "Add and remove tags, or set a note",
           {},
           "Tag",
           "Tagged",
           with_body(tag_documents)},
          list_route("/document/{id}/history", "A document's changes, newest first", {"dataset", "since"},
                     "history:Revision", get_history),
          list_route("/datasets", "List datasets, with their counts", {}, "datasets:Dataset", get_datasets),
          for_admins({"DELETE",
                      "/datasets/{name}",
                      "Erase a dataset for good",
                      {},
                      "",
                      "Erased",
                      with_name(erase_dataset)}),
      });
}

}  // namespace starflow::http
