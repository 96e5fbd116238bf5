#pragma once

#include <chrono>
#include <optional>

#include "backends/couchdb/layout.hpp"
#include "backends/couchdb/session.hpp"

namespace starflow::couchdb {

/// CouchDB once it is set up: every failure is Unavailable, and is remembered for `ready`. Thread safe.
class Server {
 public:
  Server(Session& session, const Databases& databases) : session_(session), databases_(databases) {}

  const std::string& database(Table table) const { return databases_.of(table); }
  /// The reply if it is a success, or a failure that the caller `handles`.
  Reply call(const Request& request, bool (*handles)(const Reply&) = nullptr);
  /// Takes a reply that `call` gave back for an outage after all.
  [[noreturn]] void fail(const Request& request, const Reply& reply);
  bool ready();

 private:
  struct Outage {
    std::string database;
    bool stops_writes = false;
  };

  [[noreturn]] void fail(const Request& request, const std::string& message);
  void note_success(const Request& request);
  void end_outage();
  std::optional<Outage> outage();
  void probe();

  Session& session_;
  const Databases& databases_;
  std::mutex outage_mutex_;
  std::optional<Outage> outage_;
  std::mutex probe_mutex_;
  std::chrono::steady_clock::time_point next_probe_;
};

/// Parses a reply. Throws Unavailable if it is not JSON.
json::value parse_reply(std::string_view text);

}  // namespace starflow::couchdb
