#pragma once

#include <optional>
#include <string>
#include <vector>

#include "http/transport/server.hpp"
#include "service/api_keys.hpp"

namespace starflow::http {

struct Access {
  std::string api_key;
  /// Of the web pages that may call the server.
  std::vector<std::string> origins;
  const Keyring& keys;

  /// Nothing if keys are in use, and it bears none of them.
  std::optional<Bearer> bearer_of(const HttpRequest& request) const;
  /// The refusal, if this request may not be served. With keys, it must bear one that has the role, if one is
  /// given. With none, it must be addressed to this machine and come from no page of a site that is not
  /// listed.
  std::optional<HttpResponse> check(const HttpRequest& request, std::optional<KeyRole> least_role,
                                    std::string_view code_for_bad_key) const;
  /// The answer, if it is a browser's question about a request that it means to send.
  std::optional<HttpResponse> preflight(const HttpRequest& request) const;
  /// The request's origin if that is listed, and else empty.
  std::string listed_origin(const HttpRequest& request) const;
  /// Lets the page at `listed_origin` read the answer.
  void share(HttpResponse& response, const std::string& origin) const;
};

/// For a Host header, or a host to listen on.
bool is_loopback(std::string_view host);

}  // namespace starflow::http
