// The routes, as data: both the router and /openapi.json are made from them.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "http/call.hpp"
#include "service/activity.hpp"
#include "service/index_keeper.hpp"
#include "service/submitter.hpp"

namespace starflow::http {

/// What the routes work with.
struct Services {
  const Env& env;
  const std::vector<LocalActor>& actors;
  const Activity& activity;
  const Metrics& metrics;
  Submitter& submitter;
  Stalls& stalls;
  const IndexKeeper& index;
  Keyring& keys;
};

struct Route {
  std::string_view method;
  /// With at most one {placeholder}.
  std::string_view path;
  std::string_view summary;
  /// The query parameters that it takes. Any other is refused, so that a mistyped filter is not ignored.
  std::vector<std::string_view> parameters;
  /// Names among the OpenAPI document's schemas. "[Name]" is an array, "plural:Name" a page, and media types,
  /// with spaces between, stand for themselves.
  std::string_view body;
  std::string_view answer;

  /// One of these two is set. A POST that answers later never blocks, so it needs no worker.
  std::function<HttpResponse(const Services&, Call&)> answer_now;
  std::function<void(const Services&, Call&, const Respond&)> answer_later;
  /// Needs no API key.
  bool open = false;
  /// It is there for StarIntel's clients, which send parameters that mean nothing, and know other error
  /// codes.
  bool is_starintels = false;
  bool is_for_admins = false;

  KeyRole least_role() const {
    return is_for_admins ? KeyRole::admin : method == "GET" ? KeyRole::read : KeyRole::write;
  }
};

const std::vector<Route>& routes();

/// A GET that takes `limit` and `after` too.
Route list_route(std::string_view path, std::string_view summary, std::vector<std::string_view> filters,
                 std::string_view page,
                 std::function<Listing(const Services&, const Call&, const Paging&)> list);
/// The id of the trace that a request means by `name`.
std::string trace_of(const Services& services, const Call& call, const std::string& name);
/// The same for a document, which may be a retracted one.
std::string any_document_of(const Services& services, const Call& call, const std::string& name);
Route for_admins(Route route);

void add_intake_routes(std::vector<Route>& routes);
void add_bulk_route(std::vector<Route>& routes);
void add_import_route(std::vector<Route>& routes);
void add_query_routes(std::vector<Route>& routes);
void add_dead_letter_routes(std::vector<Route>& routes);
void add_graph_routes(std::vector<Route>& routes);
void add_correction_routes(std::vector<Route>& routes);
void add_key_routes(std::vector<Route>& routes);
/// After the routes that it gives other paths.
void add_starintel_routes(std::vector<Route>& routes);
void add_status_routes(std::vector<Route>& routes);
void add_ui_routes(std::vector<Route>& routes);

Document openapi_document();

}  // namespace starflow::http
