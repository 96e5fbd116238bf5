#pragma once

#include <string>

#include "http/access.hpp"
#include "http/routes.hpp"

namespace starflow::http {

/// Access control and routing. `services` must outlive the server.
HttpHandler make_handler(const Services& services, Access access);

/// From "HOST:PORT". Throws UsageError if it is not that.
HttpOptions listen_options(std::string_view listen);
/// For a server with no API key. Throws UsageError if other machines could reach it.
void require_loopback(std::string_view host);

}  // namespace starflow::http
