#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/listing.hpp"
#include "http/transport/server.hpp"

namespace starflow::http {

/// A request that is wrong in itself, whatever its body.
struct BadRequest : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A request's target, decoded. A "+" in the path is a plus; in the query it is a space.
struct Target {
  /// Throws BadRequest.
  explicit Target(std::string_view raw);

  std::vector<std::string> segments;
  std::map<std::string, std::string, std::less<>> query;
};

/// One request to one route.
struct Call {
  HttpRequest request;
  /// What stands for the route's one {placeholder}.
  std::string name;
  std::map<std::string, std::string, std::less<>> query;

  /// Empty when absent.
  std::string parameter(std::string_view key) const;
  std::optional<Millis> since(Millis now) const;
  Paging paging(Millis now) const;
};

HttpResponse json_response(const Document& body);
/// {"<plural>": […], "next": cursor or null}
HttpResponse list_response(std::string_view plural, Listing listing);
/// The answer to the exception that is being handled.
HttpResponse error_response();

}  // namespace starflow::http
