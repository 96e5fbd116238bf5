#include "http/routes.hpp"
#include "items/arrival.hpp"
#include "service/request_body.hpp"

namespace starflow::http {
namespace {

HttpResponse post_key(const Services& services, Call& call) {
  const Document body = parse_body(call.request.body, services.env.settings.limits);
  const RequestBody asked(body, {"name", "role"});
  HttpResponse response = json_response(add_key(services.env, asked.text("name"), asked.text("role")));
  response.headers.emplace_back("Cache-Control", "no-store");
  services.keys.refresh();
  return response;
}

HttpResponse delete_key(const Services& services, Call& call) {
  revoke_key(services.env, call.name);
  services.keys.refresh();
  return done_response(call.name);
}

Listing get_keys(const Services& services, const Call& /*call*/, const Paging& paging) {
  return list_keys(services.env, paging);
}

HttpResponse get_own_key(const Services& /*services*/, Call& call) {
  return json_response(
      {{"name", call.bearer.name}, {"role", kKeyRoleNames.at(static_cast<std::size_t>(call.bearer.role))}});
}

}  // namespace

void add_key_routes(std::vector<Route>& routes) {
  routes.insert(
      routes.end(),
      {
          for_admins(list_route("/keys", "List the API keys", {}, "keys:Key", get_keys)),
          for_admins(
              {"POST", "/keys", "Make an API key, which is shown only now", {}, "Key", "Key", post_key}),
          for_admins({"DELETE", "/keys/{name}", "Revoke an API key", {}, "", "Ok", delete_key}),
          {"GET", "/whoami", "The name and role of the request's key", {}, "", "Key", get_own_key},
      });
}

}  // namespace starflow::http
