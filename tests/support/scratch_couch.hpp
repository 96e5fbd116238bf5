#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "backends/couchdb/couchdb.hpp"
#include "backends/couchdb/layout.hpp"
#include "backends/couchdb/session.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"

namespace starflow {

/// A new database name on the test server. Its databases are deleted afterwards.
class ScratchCouch {
 public:
  static std::string url() {
    const char* url = std::getenv("STARFLOW_TEST_COUCHDB_URL");  // NOLINT(concurrency-mt-unsafe)
    return url == nullptr ? "" : url;
  }
  static std::string skip_reason() {
    return url().empty() ? "STARFLOW_TEST_COUCHDB_URL is not set; scripts/services starts a CouchDB" : "";
  }

  ScratchCouch() = default;
  ScratchCouch(const ScratchCouch&) = delete;
  ScratchCouch& operator=(const ScratchCouch&) = delete;
  ~ScratchCouch() {
    if (url().empty()) return;
    for (const auto& name : {names.documents, names.events, names.own}) EXPECT_NO_THROW(send("DELETE", name));
  }

  std::unique_ptr<Store> open() const { return open_couchdb({.url = url(), .database = names.documents}); }

  /// As the server's admin, and past the store.
  couchdb::Reply send(const char* method, const std::string& database, const std::string& path = "",
                      const std::string& body = "") {
    if (!admin_) admin_.emplace(couchdb::parse_endpoint(url()), "");
    return admin_->send({.method = method, .database = database, .path = path, .body = body});
  }

  // With characters that a URL must escape.
  const couchdb::Databases names{"starflow-test/" + hash_parts({new_ulid(0)}, 16) + "+"};

 private:
  std::optional<couchdb::Session> admin_;
};

}  // namespace starflow
