#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "model/json.hpp"
#include "ports/calls.hpp"
#include "support/scratch_couch.hpp"

namespace starflow::couch_test {

using namespace port_calls;
using testing::HasSubstr;
using Status = Written::Status;

class Couch : public testing::Test {
 protected:
  void SetUp() override {
    if (const auto reason = ScratchCouch::skip_reason(); !reason.empty()) GTEST_SKIP() << reason;
  }

  /// Writes as another program would.
  void plant(const std::string& database, const std::string& path, const std::string& body = "") {
    const auto reply = couch.send("PUT", database, path, body);
    ASSERT_TRUE(reply.ok()) << path << ": " << reply.describe();
  }

  /// Each shard takes a validator up a little after it is stored, so this waits until all refuse a probe.
  void plant_validator(const std::string& database, std::string_view function) {
    const std::string source = fmt::format(
        "function (doc, old, user) {{ if (doc.probe) throw({{forbidden: 'probe'}}); ({})(doc, old, user); }}",
        function);
    plant(database, "/_design/rules", to_json(Document{{"validate_doc_update", source}}));
    for (int round = 0; round < 100; ++round) {
      json::array probes;
      for (int n = 0; n < 128; ++n)
        probes.emplace_back(Document{{"_id", fmt::format("probe-{}-{}", round, n)}, {"probe", true}});
      const auto reply = couch.send("POST", database, "/_bulk_docs", to_json(Document{{"docs", probes}}));
      ASSERT_TRUE(reply.ok()) << reply.describe();
      if (reply.body.find("\"ok\"") == std::string::npos) return;
    }
    FAIL() << "CouchDB does not apply the validator";
  }

  ScratchCouch couch;
  const std::string& documents = couch.names.documents;
};

}  // namespace starflow::couch_test
