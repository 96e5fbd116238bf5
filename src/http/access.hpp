#pragma once

#include <optional>
#include <string>

#include "http/transport/server.hpp"

namespace starflow::http {

/// The refusal, if this request may not be served. With a key, it must bear it unless the route is `open`.
/// With none, it must be addressed to this machine and come from no other site's page.
std::optional<HttpResponse> check_access(const HttpRequest& request, const std::string& api_key, bool open);

/// For a Host header, or a host to listen on.
bool is_loopback(std::string_view host);

}  // namespace starflow::http
