#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "model/error.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/relation.hpp"
#include "model/time.hpp"

namespace starflow {
namespace {

TEST(Json, KeepsTheSpellingOfNumbersThatParsersGetWrong) {
  for (const auto* text : {"-107.05838981425097", "0.5", "0.1", "9007199254740993", "-9223372036854775808",
                           "18446744073709551615", "5.0e-324"}) {
    EXPECT_EQ(to_json(parse_json(text)), text);
  }
  EXPECT_EQ(parse_json("-107.05838981425097").as_double(), -107.05838981425097);
}

TEST(Json, RefusesNumbersThatItCannotKeep) {
  for (const auto* text : {"18446744073709551617", "-9223372036854775809", "1e400"})
    EXPECT_THROW(parse_json(text), Invalid) << text;
}

TEST(Relations, HaveTheSharedIdsAndPredicates) {
  std::ostringstream file;
  file << std::ifstream(STARFLOW_SOURCE_DIR "/tests/cases/relations.json").rdbuf();
  const Document cases = parse_object(file.str());
  for (const auto& value : cases.at("examples").as_array()) {
    const Document& example = value.as_object();
    EXPECT_EQ(relation_id(text(example, "dataset"), text(example, "source"), text(example, "predicate"),
                          text(example, "target")),
              text(example, "_id"));
  }
  for (const auto& predicate : cases.at("predicates").as_array())
    EXPECT_TRUE(is_standard_predicate(predicate.as_string())) << to_json(predicate);
  EXPECT_FALSE(is_standard_predicate("admires"));
}

TEST(Merge, AnEntityFoundAgainGainsSourcesUpTo64) {
  Document entity{{"dtype", "domain"}};
  for (int i = 0; i < 100; ++i)
    merge_finding(entity, {{"sources", json::array{json::string(std::to_string(i))}}});
  EXPECT_EQ(array_at(entity, "sources").size(), 64U);
}

TEST(Time, ReadsDatesAndOffsets) {
  EXPECT_EQ(parse_time("1970-01-02"), 86'400'000);
  EXPECT_EQ(parse_time("2024-02-29"), 1'709'164'800'000);
  for (const auto* text : {"2026-01-02T03:04:05Z", "2026-01-02T03:04:05.000Z", "2026-01-02 05:34:05+02:30",
                           "2026-01-01T22:04:05-05:00", "2026-01-02t03:04:05z"}) {
    EXPECT_EQ(parse_time(text), 1'767'323'045'000) << text;
  }
  EXPECT_EQ(parse_time("2016-12-31T23:59:60Z"), parse_time("2017-01-01"));
}

TEST(Time, RefusesWhatIsNoTime) {
  for (const auto* text : {"", "yesterday", "2026-13-01", "2026-02-30", "26-01-02", "01-02-26",
                           "2026-01-02T03:04:05", "2026-01-02T25:00:00Z", "2026-01-02T03:04:05Z and more"}) {
    EXPECT_FALSE(parse_time(text)) << text;
  }
}

TEST(Time, ReadsSpans) {
  EXPECT_EQ(parse_duration("90"), 90'000);
  EXPECT_EQ(parse_duration("1.5h"), 5'400'000);
  EXPECT_EQ(parse_duration("30d"), 2'592'000'000);
  for (const auto* text : {"", "-1", "1w", "h", "nan", "inf"}) EXPECT_FALSE(parse_duration(text)) << text;
}

}  // namespace
}  // namespace starflow
