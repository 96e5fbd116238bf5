#include "backends/couchdb/server.hpp"

#include <fmt/core.h>

#include "model/error.hpp"
#include "model/json.hpp"
#include "ports/log.hpp"

namespace starflow::couchdb {
namespace {

constexpr auto kProbeInterval = std::chrono::seconds(1);
constexpr Millis kProbeTimeout = 2000;

}  // namespace

Reply Server::call(const Request& request, bool (*handles)(const Reply&)) {
  const auto still_building = [&] {
    return Unavailable(
        fmt::format("CouchDB is still building the index {}{}", request.database, request.path));
  };
  Reply reply;
  try {
    reply = session_.send(request);
  } catch (const NoReply& error) {
    if (request.is_view && error.cause == NoReply::Cause::slow) throw still_building();
    fail(request, error.what());
  } catch (const PasswordRefused& error) {
    fail(request, error.what());
  }
  if (reply.ok()) {
    note_success(request);
    return reply;
  }
  if (handles != nullptr && handles(reply)) return reply;
  if (request.is_view && reply.error().starts_with("timeout")) throw still_building();
  fail(request, reply);
}

void Server::fail(const Request& request, const Reply& reply) {
  fail(request, fmt::format("CouchDB at {} fails {} {}{} ({})", session_.endpoint().shown, request.method,
                            request.database, request.path, reply.describe()));
}

void Server::fail(const Request& request, const std::string& message) {
  const std::lock_guard lock(outage_mutex_);
  if (!outage_) log::warning(message);
  if (!outage_ || request.is_write) outage_ = {request.database, request.is_write};
  throw Unavailable(message);
}

// A full disk or a deleted database stops only some requests, and the others must not end its outage.
void Server::note_success(const Request& request) {
  const auto current = outage();
  if (current && current->database == request.database && (request.is_write || !current->stops_writes))
    end_outage();
}

void Server::end_outage() {
  const std::lock_guard lock(outage_mutex_);
  if (outage_) log::info(fmt::format("CouchDB at {} serves again", session_.endpoint().shown));
  outage_.reset();
}

std::optional<Server::Outage> Server::outage() {
  const std::lock_guard lock(outage_mutex_);
  return outage_;
}

void Server::probe() {
  for (const auto* name : {&databases_.documents, &databases_.events, &databases_.own}) {
    call({.database = *name, .path = "/_revs_limit", .timeout = kProbeTimeout});
  }
  if (!outage()) return;
  // A local document needs no revision, and is in no listing.
  call({.method = "PUT",
        .database = databases_.own,
        .path = "/_local/ready",
        .body = "{}",
        .is_write = true,
        .timeout = kProbeTimeout});
  end_outage();
}

bool Server::ready() {
  const std::unique_lock lock(probe_mutex_, std::try_to_lock);
  if (!lock.owns_lock() || std::chrono::steady_clock::now() < next_probe_) return !outage();
  bool answered = true;
  try {
    probe();
  } catch (const std::exception&) {
    answered = false;
  }
  next_probe_ = std::chrono::steady_clock::now() + kProbeInterval;
  return answered;
}

json::value parse_reply(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Invalid& error) {
    throw Unavailable(fmt::format("CouchDB's reply cannot be read: {}", error.what()));
  }
}

}  // namespace starflow::couchdb
