#pragma once

#include "http/transport/site.hpp"

namespace starflow::transport {

/// Reads a request, has it handled, writes the answer, and goes round again. Returns at once.
void serve_connection(Site& site, Socket socket);

}  // namespace starflow::transport
