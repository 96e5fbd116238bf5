// HTTP requests over a pool of kept-alive connections.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backends/couchdb/endpoint.hpp"
#include "model/time.hpp"
#include "ports/unavailable.hpp"

namespace starflow::couchdb {

struct Request {
  const char* method = "GET";
  /// The database's name; empty for the server itself.
  std::string database;
  /// What follows it, percent-encoded.
  std::string path;
  std::string body;
  /// Such a request is never sent again after a lost reply, as it would then conflict with itself.
  bool is_write = false;
  /// Waits for an index, so being slow is no sign of an outage.
  bool is_view = false;
  /// In place of the session.
  bool with_password = false;
  Millis timeout = 60'000;
  /// Takes the body of a 200 reply as it arrives, and gives false once it has had enough.
  std::function<bool(std::string_view)> sink;
};

struct Reply {
  long status = 0;
  std::string body;
  /// "AuthSession=…", if the server set it.
  std::string cookie;

  bool ok() const { return status / 100 == 2; }
  bool denied() const { return status == 401 || status == 403; }
  /// CouchDB's "error: reason". Empty if the body holds none.
  std::string error() const;
  /// With the status, for a message.
  std::string describe() const;
};

inline bool is_too_large(const Reply& reply) { return reply.status == 413; }

struct NoReply : Unavailable {
  enum class Cause { network, certificate, slow };
  NoReply(const std::string& message, Cause why) : Unavailable(message), cause(why) {}
  Cause cause;
};

/// Thread safe.
class Http {
 public:
  Http(Endpoint endpoint, std::string ca_file);

  const Endpoint& endpoint() const { return endpoint_; }
  /// Throws NoReply, or what the sink throws.
  Reply send(const Request& request, const std::string& cookie);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;
  Handle take_handle();
  void keep_handle(Handle handle);
  void set_connection_options(void* curl) const;

  Endpoint endpoint_;
  std::string ca_file_;
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

}  // namespace starflow::couchdb
