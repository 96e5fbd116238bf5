#pragma once

#include <string>

#include "http/access.hpp"
#include "http/routes.hpp"

namespace starflow::http {

/// Access control and routing. `services` must outlive the server.
HttpHandler make_handler(const Services& services, Access access);

/// From "HOST:PORT". Throws UsageError if it is not that, or is open to other machines with no API key.
HttpOptions listen_options(std::string_view listen, bool has_api_key);

}  // namespace starflow::http
