// Responses as bytes.
#pragma once

#include "http/transport/server.hpp"

namespace starflow::transport {

enum class Framing { none, length, chunks, until_close };

/// The status line and the headers, up to and with the empty line.
std::string response_head(const HttpResponse& response, Framing framing, bool keep_alive);
/// Adds nothing for no bytes, as an empty chunk would end the body.
void append_chunk(std::string& out, std::string_view bytes);

/// In a catch block: logs the exception and gives the 500, which keeps its text from the client.
HttpResponse report_exception();

}  // namespace starflow::transport
