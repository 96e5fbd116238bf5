#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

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

  ScratchCouch couch;
  const std::string& documents = couch.names.documents;
};

}  // namespace starflow::couch_test
