#include "http/call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "ports/unavailable.hpp"
#include "search/query.hpp"

namespace starflow::http {
namespace {

constexpr std::size_t kLargestPage = 1000;

// Takes raw UTF-8 and brackets too, as curl sends them and a strict URL parser would refuse.
std::string decoded(std::string_view text, bool plus_is_space) {
  std::string escaped(text);
  if (plus_is_space) std::ranges::replace(escaped, '+', ' ');
  auto plain = percent_decoded(escaped);
  if (!plain) throw BadRequest("the URL has a % that starts no escape; write a percent sign as %25");
  if (!is_utf8(*plain)) throw BadRequest("the URL is not UTF-8");
  return std::move(*plain);
}

}  // namespace

Target::Target(std::string_view raw) {
  std::string_view path = take_until(raw, '?');
  if (!path.starts_with('/')) throw BadRequest("the request's target must be a path");
  for (path.remove_prefix(1); !path.empty();) segments.push_back(decoded(take_until(path, '/'), false));
  while (!raw.empty()) {
    std::string_view value = take_until(raw, '&');
    if (const std::string_view key = take_until(value, '='); !key.empty())
      query.emplace(decoded(key, true), decoded(value, true));
  }
}

std::string Call::parameter(std::string_view key) const {
  const auto all = parameters(key);
  return all.empty() ? "" : all.back();
}

std::vector<std::string> Call::parameters(std::string_view key) const {
  std::vector<std::string> all;
  for (auto [each, end] = query.equal_range(key); each != end; ++each) all.push_back(each->second);
  return all;
}

bool Call::flag(std::string_view key) const {
  const std::string value = parameter(key);
  if (!value.empty() && !is_word_in(value, " 0 1 false true "))
    throw BadRequest(fmt::format("{} is true or false", key));
  return query.contains(key) && value != "0" && value != "false";
}

std::int64_t Call::whole(std::string_view key, std::int64_t fallback) const {
  const std::string text = parameter(key);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), fallback);
  if (!text.empty() && (error != std::errc() || end != text.data() + text.size() || fallback < 0))
    throw BadRequest(fmt::format("{} must be a whole number, not \"{}\"", key, printable(text)));
  return fallback;
}

std::optional<Millis> Call::since(Millis now, std::string_view key) const {
  if (parameter(key).empty()) return std::nullopt;
  return parse_since(parameter(key), now);
}

Paging Call::paging(Millis now) const {
  Paging paging{.after = parameter("after"), .since = since(now)};
  if (const std::string limit = parameter("limit"); !limit.empty()) {
    const auto [end, error] = std::from_chars(limit.data(), limit.data() + limit.size(), paging.limit);
    if (error != std::errc() || end != limit.data() + limit.size() || paging.limit == 0) {
      throw BadRequest(fmt::format("limit must be a whole number from 1 to {}, not \"{}\"", kLargestPage,
                                   printable(limit)));
    }
    paging.limit = std::min(paging.limit, kLargestPage);
  }
  return paging;
}

HttpResponse json_response(const Document& body) { return {.body = to_json(body)}; }

HttpResponse done_response(const std::string& id) { return json_response({{"status", "ok"}, {"id", id}}); }

HttpResponse list_response(std::string_view plural, Listing listing) {
  Document body;
  body[plural] = std::move(listing.items);
  body["next"] = listing.next.empty() ? json::value() : json::value(listing.next);
  return json_response(body);
}

HttpResponse error_response() {
  try {
    throw;
  } catch (const BadRequest& error) {
    return http_error(400, "bad_request", error.what());
  } catch (const search::BadQuery& error) {
    return http_error(400, "bad_query", error.what());
  } catch (const Malformed& error) {
    return http_error(400, "malformed", error.what());
  } catch (const TooLarge& error) {
    return http_error(413, "too_large", error.what());
  } catch (const Invalid& error) {
    return http_error(422, "invalid", error.what());
  } catch (const NotFound& error) {
    return http_error(404, "not_found", error.what());
  } catch (const Unavailable& error) {
    return http_error(503, "unavailable", error.what());
  } catch (const std::exception& error) {
    log::error(fmt::format("a request failed: {}", error.what()));
    return http_error(500, "internal", "the server failed; its log says how");
  }
}

}  // namespace starflow::http
