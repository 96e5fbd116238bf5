#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/listing.hpp"
#include "http/transport/server.hpp"
#include "service/api_keys.hpp"

namespace starflow::http {

/// A request that is wrong in itself, whatever its body.
struct BadRequest : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Parameters = std::multimap<std::string, std::string, std::less<>>;

/// A request's target, decoded. A "+" in the path is a plus; in the query it is a space.
struct Target {
  /// Throws BadRequest.
  explicit Target(std::string_view raw);

  std::vector<std::string> segments;
  Parameters query;
};

/// One request to one route.
struct Call {
  HttpRequest request;
  /// What stands for the route's one {placeholder}.
  std::string name;
  Parameters query;
  Bearer bearer;

  /// The last one given, or else empty.
  std::string parameter(std::string_view key) const;
  std::vector<std::string> parameters(std::string_view key) const;
  // These throw BadRequest.
  bool flag(std::string_view key) const;
  std::int64_t whole(std::string_view key, std::int64_t fallback) const;
  std::optional<Millis> since(Millis now, std::string_view key = "since") const;
  Paging paging(Millis now) const;
};

HttpResponse json_response(const Document& body);
/// For a request that has only removed something.
HttpResponse done_response(const std::string& id);
/// {"<plural>": […], "next": cursor or null}
HttpResponse list_response(std::string_view plural, Listing listing);
/// The answer to the exception that is being handled.
HttpResponse error_response();

}  // namespace starflow::http
