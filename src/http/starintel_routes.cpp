// The routes that only StarIntel's clients need. docs/reference/starintel-clients.md has their rules.
#include <fmt/core.h>

#include <deque>

#include "graph/documents.hpp"
#include "graph/show.hpp"
#include "graph/starintel_reads.hpp"
#include "http/routes.hpp"
#include "items/arrival.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "search/query.hpp"
#include "service/import_report.hpp"
#include "service/keyed_targets.hpp"

namespace starflow::http {
namespace {

void choose_keys(const search::View& view, const Call& call, ViewQuery& query) {
  for (const auto& [name, bound] :
       {std::pair("start_key", &query.start_key), std::pair("end_key", &query.end_key)}) {
    if (call.query.contains(name)) *bound = parse_json(call.parameter(name), 8);
  }
  json::array parts;
  for (const std::string_view name : view.parameters) {
    if (!call.query.contains(name)) continue;
    if (name != view.parameters[parts.size()])
      throw BadRequest(fmt::format("{} needs {} too", name, view.parameters.front()));
    parts.push_back(view.has_whole_keys ? json::value(call.whole(name, 0))
                                        : json::value(call.parameter(name)));
  }
  if (parts.empty()) return;
  if (query.start_key || query.end_key) throw BadRequest("give either a key, or start_key and end_key");
  query.start_key = query.end_key = view.parameters.size() == 1 ? parts.front() : parts;
  // An object sorts after all else.
  if (parts.size() < view.parameters.size())
    parts.emplace_back(Document()), (query.descending ? query.start_key : query.end_key) = parts;
}

HttpResponse get_view(const search::View& view, const Services& services, const Call& call) {
  ViewQuery query{.descending = call.flag("descending"),
                  .reduce = view.reduce == search::View::Reduce::count && call.flag("reduce"),
                  .skip = call.whole("skip", 0),
                  .limit = call.whole("limit", 50)};
  choose_keys(view, call, query);
  return {.body = to_json(read_view(services.index.graph(), view, query))};
}

HttpResponse get_dataset_size(const Services& services, Call& call) {
  if (call.parameter("dataset").empty()) throw BadRequest("dataset is required");
  std::int64_t size = 0;
  for (const auto& [dtype, count] : count_documents(services.index.graph(), call.parameter("dataset")))
    size += count;
  return json_response(
      {{"rows", json::array(size > 0 ? 1 : 0, Document{{"key", nullptr}, {"value", size}})}});
}

auto searching(std::int64_t most_rows, std::size_t longest_query) {
  return [=](const Services& services, Call& call) {
    const std::string query = call.parameter("q");
    const std::int64_t limit = call.whole("limit", 25);
    if (query.empty()) throw BadRequest("q is required");
    if (character_count(query) > longest_query)
      throw BadRequest(fmt::format("q is longer than {} characters", longest_query));
    if (limit < 1 || limit > most_rows)
      throw BadRequest(fmt::format("limit must be from 1 to {}", most_rows));
    try {
      return json_response(search_as_starintel(
          services.index.graph(), query, call.parameter("sort"),
          {.after = call.parameter("bookmark"), .limit = static_cast<std::size_t>(limit)}));
    } catch (const search::BadQuery&) {
      throw;
    } catch (const Invalid& error) {
      throw BadRequest(fmt::format("bookmark or sort cannot be used: {}", error.what()));
    }
  };
}

HttpResponse with_data(Document data) { return json_response({{"status", "ok"}, {"data", std::move(data)}}); }

HttpResponse get_stats(const Services& services, Call& /*call*/) {
  const Counts counts = count_documents(services.index.graph(), std::nullopt);
  std::int64_t total = 0;
  for (const auto& [dtype, count] : counts) total += count;
  return with_data({{"service", "starflow"},
                    {"version", STARFLOW_VERSION},
                    {"generated_at", format_time(services.env.clock.now())},
                    {"documents", Document{{"total", total}, {"by_dtype", to_object(counts)}}},
                    {"targets", Document{{"total", counts.contains("target") ? counts.at("target") : 0}}}});
}

HttpResponse get_capabilities(const Services& /*services*/, Call& /*call*/) {
  constexpr std::array<std::array<std::string_view, 3>, 10> kEndpoints = {{
      {"capabilities", "GET", "/api/v1/capabilities"},
      {"public_search", "GET", "/api/v1/search"},
      {"search", "GET", "/search"},
      {"stats", "GET", "/api/v1/stats"},
      {"document_search", "GET", "/api/v1/documents/search"},
      {"document_read", "GET", "/document/:id"},
      {"document_get", "GET", "/api/v1/documents/:id"},
      {"document_create", "POST", "/api/v1/documents"},
      {"document_bulk_create", "POST", "/api/v1/documents/bulk"},
      {"target_create", "POST", "/api/v1/targets"},
  }};
  json::array endpoints;
  for (const auto& [id, method, path] : kEndpoints)
    endpoints.emplace_back(
        Document{{"id", id}, {"method", method}, {"path", path}, {"legacy", !path.starts_with("/api/")}});
  return with_data({{"service", "starflow"},
                    {"version", STARFLOW_VERSION},
                    {"endpoints", std::move(endpoints)},
                    {"compatibility", Document{{"legacy_routes", true}}}});
}

HttpResponse get_v1_document(const Services& services, Call& call) {
  return json_response(for_starintel(get_document(services.env, call.name)));
}

HttpResponse post_keyed_target(const Services& services, Call& call) {
  const auto [id, status] =
      submit_keyed_target(services.env, parse_body(call.request.body, services.env.settings.limits),
                          call.request.header("idempotency-key"));
  if (status == KeyedTarget::Status::conflict)
    return http_error(409, "idempotency_conflict", "this idempotency_key was used for another target");
  const bool is_new = status == KeyedTarget::Status::accepted;
  return {.status = is_new ? 201 : 200,
          .body = to_json(Document{
              {"status", is_new ? "accepted" : "duplicate"}, {"target_id", id}, {"request_id", id}})};
}

void add_view_routes(std::vector<Route>& routes) {
  static std::deque<std::string> paths;
  for (const search::View& view : search::views()) {
    std::vector<std::string_view> parameters = view.parameters;
    parameters.insert(parameters.end(), {"limit", "skip", "descending", "start_key", "end_key"});
    if (view.reduce == search::View::Reduce::count) parameters.emplace_back("reduce");
    routes.push_back(
        {"GET", paths.emplace_back(fmt::format("/documents/{}", view.path)), "One of StarIntel's views",
         std::move(parameters), "", "[Object]",
         [&view](const Services& services, Call& call) { return get_view(view, services, call); }});
  }
}

}  // namespace

void add_starintel_routes(std::vector<Route>& routes) {
  const auto first = std::ssize(routes);
  const auto add_again = [&](std::string_view own_path, std::string_view path) {
    Route route = *std::ranges::find(routes, own_path, &Route::path);
    route.path = path;
    routes.push_back(std::move(route));
  };
  add_view_routes(routes);
  routes.push_back({"GET",
                    "/dataset-size",
                    "How many documents a dataset has",
                    {"dataset"},
                    "",
                    "Rows",
                    get_dataset_size});
  const std::vector<std::string_view> of_search = {"q", "limit", "bookmark", "sort"};
  for (const std::string_view path : {"/search", "/api/v1/documents/search"})
    routes.push_back({"GET", path, "Search, and answer as CouchDB does", of_search, "", "Hits",
                      searching(100, std::string::npos)});
  routes.push_back(
      {"GET", "/api/v1/search", "The same, with lower limits", of_search, "", "Hits", searching(50, 512)});
  routes.push_back({"GET",
                    "/api/v1/capabilities",
                    "The routes that StarIntel's clients look for",
                    {},
                    "",
                    "Data",
                    get_capabilities,
                    nullptr,
                    true});
  routes.push_back(
      {"GET", "/api/v1/stats", "How many documents there are of each dtype", {}, "", "Data", get_stats});
  routes.push_back({"GET", "/api/v1/documents/{id}", "Read a document", {}, "", "Document", get_v1_document});
  add_again("/new/document/{dtype}", "/api/v1/documents");
  add_again("/documents/bulk", "/api/v1/documents/bulk");
  routes.push_back({"POST",
                    "/api/v1/targets",
                    "Submit a target once for each idempotency_key",
                    {},
                    "Object",
                    "KeyedTarget",
                    post_keyed_target});
  for (Route& route : std::span(routes.begin() + first, routes.end())) route.is_starintels = true;
}

}  // namespace starflow::http
