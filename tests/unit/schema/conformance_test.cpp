// Agreement with the JSON Schema test suite and the StarIntel fixtures, which lie beside the checkout.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "model/error.hpp"
#include "model/json.hpp"
#include "schema/schema.hpp"

namespace starflow {
namespace {

class SchemaConformance : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(data_)) GTEST_SKIP() << data_ << " is absent";
  }

  static json::value read(const std::filesystem::path& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return parse_json(text.str());
  }

  const std::filesystem::path data_ = STARFLOW_SOURCE_DIR "/../shared/data";
};

TEST_F(SchemaConformance, AgreesWithTheSuite) {
  int ran = 0;
  int refused_groups = 0;
  for (const auto& file : std::filesystem::directory_iterator(data_ / "json-schema-suite")) {
    if (file.path().extension() != ".json") continue;
    const auto groups = read(file.path());
    for (const auto& group : groups.as_array()) {
      SCOPED_TRACE(to_json(group.at("schema")));
      try {
        const Schema schema(group.at("schema"));
        for (const auto& test : group.at("tests").as_array()) {
          const auto& data = test.at("data");
          EXPECT_EQ(!schema.violation(data), test.at("valid").as_bool()) << to_json(test);
          if (data.is_object()) {
            EXPECT_EQ(schema.violation(data.get_object()), schema.violation(data));
          }
          ++ran;
        }
      } catch (const UsageError& error) {
        EXPECT_THAT(
            error.what(),
            testing::ContainsRegex(
                "keyword \"(patternProperties|propertyNames|dependentSchemas|multipleOf|exclusiveMaximum|"
                "prefixItems|.defs|unevaluatedProperties)\""));
        ++refused_groups;
      }
    }
  }
  EXPECT_EQ(ran, 474);
  EXPECT_EQ(refused_groups, 16);
}

TEST_F(SchemaConformance, AgreesWithTheStarIntelFixtures) {
  const Schema schema(read(data_ / "starintel-doc-v0.9.0.schema.json"));
  std::ifstream lines(data_ / "starintel-0.9-fixtures.jsonl");
  int ran = 0;
  for (std::string line; std::getline(lines, line); ++ran) {
    const auto fixture = parse_object(line);
    const auto violation = schema.violation(object_at(fixture, "document"));
    EXPECT_EQ(!violation, flag_at(fixture, "valid"))
        << string_at(fixture, "name") << " " << violation.value_or("");
  }
  EXPECT_EQ(ran, 40);
}

}  // namespace
}  // namespace starflow
