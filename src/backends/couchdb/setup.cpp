#include "backends/couchdb/setup.hpp"

#include <fmt/core.h>

#include <thread>

#include "backends/couchdb/views.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "ports/log.hpp"

namespace starflow::couchdb {
namespace {

constexpr int kSetupAttempts = 25;
constexpr auto kSetupPause = std::chrono::milliseconds(200);
constexpr Millis kGreetingTimeout = 15'000;

/// What a database answers while another server is still making it.
struct Unsettled : UsageError {
  using UsageError::UsageError;
};

Document object_in(const Reply& reply) {
  try {
    return parse_object(reply.body);
  } catch (const Invalid&) {
    return {};
  }
}

StoreState state_in(const Document& format, const Databases& databases) {
  const auto version = integer_at(format, "version");
  if (version < 1 || version > kFormatVersion) {
    throw UsageError(
        fmt::format("the database {} has format {}, and this Starflow reads format {}: upgrade Starflow, "
                    "or name another database",
                    databases.own, version, kFormatVersion));
  }
  return version == kFormatVersion ? StoreState::current : StoreState::outdated;
}

[[noreturn]] void refuse_silence(const NoReply& error) {
  throw UsageError(
      fmt::format("{}; {}", error.what(),
                  error.cause == NoReply::Cause::certificate
                      ? "check the host name, and give the CA file that signed the server's certificate"
                      : "check the URL, and that CouchDB is running"));
}

class Setup {
 public:
  explicit Setup(Session& session) : session_(session), url_(session.endpoint().shown) {}

  void greet() {
    const bool has_user = !session_.endpoint().user.empty();
    auto reply = has_user ? session_.log_in(kGreetingTimeout) : Reply{};
    if (!has_user || reply.ok()) reply = session_.send({.timeout = kGreetingTimeout});
    if (reply.denied()) {
      throw UsageError(
          fmt::format("CouchDB at {} refuses the login ({}): check the user and password, and give the "
                      "server's URL with no database in it",
                      url_, reply.describe()));
    }
    if (!object_in(reply).contains("couchdb")) {
      throw UsageError(
          fmt::format("{} does not answer as CouchDB ({}): give the server's URL, with no database in it",
                      url_, reply.describe()));
    }
  }

  StoreState look(const Databases& databases) {
    const auto reply = session_.send({.database = databases.own, .path = "/format"});
    if (reply.status == 404) return StoreState::absent;
    require(reply, "read the database " + databases.own, "log in as one of its admins");
    return state_in(object_in(reply), databases);
  }

  void make_missing(const Databases& databases) {
    // A shard indexes one document at a time and waits for each, so the default two leave cores idle.
    make_database(databases.own, "?q=4");
    state_in(make_document(databases.own, "/format", {{"version", kFormatVersion}}), databases);
    const auto design = own_design();
    make_document(databases.own, design.path, design.body);
    make_database(databases.documents);
    make_database(databases.events);
    check_fidelity(databases.own);
  }

 private:
  // The snappy codec in some builds garbles a short pattern that repeats, and reports nothing.
  void check_fidelity(const std::string& database) {
    std::string pattern;
    for (int i = 0; i < 70; ++i) pattern += "abc";
    const std::string path = "/fidelity";
    make_document(database, path, {{"text", pattern}});
    const auto reply = session_.send({.database = database, .path = path});
    if (!reply.ok() || reply.body.find(pattern) != std::string::npos) return;
    log::error(fmt::format(
        "CouchDB at {} garbles text that repeats, and will corrupt documents: set "
        "file_compression = none under [couchdb] in its config, then delete {}{} to test it again",
        url_, database, path));
  }

  void make_database(const std::string& name, const std::string& options = "") {
    const auto found = session_.send({.database = name});
    if (found.status != 404)
      return require(found, "read the database " + name, "log in as one of its admins");
    const auto made = session_.send({.method = "PUT", .database = name, .path = options});
    if (made.status != 412)
      require(made, "create the database " + name, "create it, or log in as a server admin");
  }

  /// The document that is there afterwards.
  Document make_document(const std::string& database, const std::string& path, const Document& body) {
    auto reply = session_.send({.database = database, .path = path});
    const bool missing = reply.status == 404;
    if (missing)
      reply = session_.send({.method = "PUT", .database = database, .path = path, .body = to_json(body)});
    require(reply, fmt::format("write {}{}", database, path), "log in as an admin of that database");
    return missing ? body : object_in(reply);
  }

  void require(const Reply& reply, std::string_view action, std::string_view advice) const {
    if (reply.ok()) return;
    const auto failure = fmt::format("cannot {} in CouchDB at {} ({})", action, url_, reply.describe());
    if (reply.denied()) throw UsageError(fmt::format("{}: {}", failure, advice));
    if (reply.status == 404 || reply.status == 409 || reply.status >= 500) throw Unsettled(failure);
    throw UsageError(failure);
  }

  Session& session_;
  std::string url_;
};

}  // namespace

void set_up(Session& session, const Databases& databases) {
  try {
    Setup setup(session);
    setup.greet();
    for (int attempt = 1;; ++attempt) {
      try {
        return setup.make_missing(databases);
      } catch (const Unsettled&) {
        if (attempt == kSetupAttempts) throw;
        std::this_thread::sleep_for(kSetupPause);
      }
    }
  } catch (const NoReply& error) {
    refuse_silence(error);
  }
}

StoreState look_at(Session& session, const Databases& databases) {
  try {
    Setup setup(session);
    setup.greet();
    return setup.look(databases);
  } catch (const NoReply& error) {
    refuse_silence(error);
  }
}

}  // namespace starflow::couchdb
