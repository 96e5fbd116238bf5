#include "schema/schema.hpp"

#include <gmock/gmock.h>

#include "model/error.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

using testing::HasSubstr;

std::string verdict(std::string_view schema, std::string_view value) {
  return Schema(parse_json(schema)).violation(parse_json(value)).value_or("valid");
}

std::string refusal(const json::value& schema) {
  try {
    const Schema compiled(schema);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

bool matches(std::string_view pattern, std::string_view text) {
  return !Schema(Document{{"pattern", pattern}}).violation(json::value(text));
}

TEST(Schema, NamesThePathAndTheRule) {
  EXPECT_EQ(verdict(R"({"properties":{"data":{"properties":{"port":{"maximum":65535}}}}})",
                    R"({"data":{"port":65536}})"),
            "$.data.port: must be at most 65535 (maximum)");
  EXPECT_EQ(verdict(R"({"items":{"required":["url"]}})", R"([{"url":1},{}])"),
            "$[1].url: is missing (required)");
  EXPECT_EQ(verdict(R"({"additionalProperties":false})", R"({"a.b\n":1})"),
            R"($["a.b "]: is not allowed (additionalProperties))");
  EXPECT_EQ(verdict(R"({"type":"integer"})", R"("1")"), "$: must be an integer, not a string (type)");
  EXPECT_EQ(verdict(R"({"enum":["a",1]})", "2"), R"($: must be one of ["a",1] (enum))");
  EXPECT_EQ(verdict(R"({"minLength":2})", R"("é")"), "$: must have at least 2 characters (minLength)");
  EXPECT_EQ(verdict(R"({"maxItems":1})", "[1,2]"), "$: must have at most 1 item (maxItems)");
}

TEST(Schema, ExplainsTheAlternativeThatWasMeant) {
  const auto* schema = R"({"anyOf":[{"type":"array","items":{"minimum":0}},{"type":"null"}]})";
  EXPECT_EQ(verdict(schema, "null"), "valid");
  EXPECT_EQ(verdict(schema, "[-1]"), "$[0]: must be at least 0 (minimum)");
  EXPECT_EQ(verdict(schema, "1"), "$: must be an array or null, not a number (anyOf)");
  schema = R"({"oneOf":[{"required":["a"]},{"required":["b"]}]})";
  EXPECT_EQ(verdict(schema, "{}"),
            "$: fits no alternative: .a is missing (required); or .b is missing (required) (oneOf)");
  EXPECT_EQ(verdict(schema, R"({"a":1,"b":1})"), "$: must fit one alternative, but fits 2 (oneOf)");
}

TEST(Schema, BranchesChosenByLookupKeepTheirMeaning) {
  const auto* schema = R"({"allOf":[
      {"if":{"properties":{"dtype":{"const":"host"}}},"then":{"required":["ip"]}},
      {"if":{"properties":{"dtype":{"const":"host"}}},"then":{"required":["os"]}},
      {"if":{"properties":{"dtype":{"const":"url"}}},"then":{"type":"object","required":["url"]}},
      {"if":{"properties":{"dtype":{"const":"note"}}},"then":true,"else":{"properties":{"text":false}}}]})";
  EXPECT_EQ(verdict(schema, R"({"dtype":"host","ip":1,"os":1})"), "valid");
  EXPECT_EQ(verdict(schema, R"({"dtype":"host","ip":1})"),
            R"($.os: is missing (required) when dtype is "host")");
  EXPECT_EQ(verdict(schema, R"({"dtype":"other"})"), "valid");
  EXPECT_EQ(verdict(schema, R"({"dtype":7})"), "valid");
  EXPECT_THAT(verdict(schema, R"({"ip":1,"os":1})"), HasSubstr("$.url: is missing"));
  EXPECT_THAT(verdict(schema, "7"), HasSubstr("must be an object"));
  EXPECT_THAT(verdict(schema, R"({"dtype":"other","text":1})"), HasSubstr("$.text: is not allowed"));
}

TEST(Schema, ComparesLargeIntegersExactly) {
  EXPECT_EQ(verdict(R"({"maximum":9007199254740992})", "9007199254740992"), "valid");
  EXPECT_THAT(verdict(R"({"maximum":9007199254740992})", "9007199254740993"), HasSubstr("(maximum)"));
}

TEST(Schema, KnowsTheCalendar) {
  const auto* schema = R"({"format":"date-time"})";
  EXPECT_EQ(verdict(schema, R"("2024-02-29T00:00:00.5-01:30")"), "valid");
  for (const auto* text :
       {R"("2100-02-29T00:00:00Z")", R"("2024-01-01T00:00:00")", R"("2024-01-01T00:00:00.Z")", R"("")"}) {
    EXPECT_THAT(verdict(schema, text), HasSubstr("(format)")) << text;
  }
}

TEST(Schema, ReadsPatternsAsEcmaScriptDoes) {
  EXPECT_TRUE(matches(R"(^\u00e9\u{1F600}\uD83D\uDE00\cJ\/$)", "é😀😀\n/"));
  EXPECT_TRUE(matches(R"(^\s[\s]\S[\S]$)", "\u00a0\vé!"));
  EXPECT_FALSE(matches(R"([\S])", "\u2003\ufeff\t "));
  EXPECT_FALSE(matches(".", "\r\n\u2028"));
  EXPECT_FALSE(matches("^a$", "a\n"));
  EXPECT_TRUE(matches(R"(^[^][\b][.[](?<word>\p{Script=Greek})$)", "\n\b[λ"));
  EXPECT_FALSE(matches("a[]", "a]"));
  EXPECT_TRUE(matches(R"(a\0)", std::string_view("a\0", 2)));
}

TEST(Schema, RefusesPatternsThatItCannotHonour) {
  for (const auto* pattern : {"(?=a)", "(?<!a)b", R"((a)\1)", "(?i)a", R"(\Aa)", R"(\uD83D)", R"(\u12)", "(",
                              "\\", R"(\p{Nope})"}) {
    EXPECT_THAT(refusal(Document{{"pattern", pattern}}), HasSubstr("schema at $.pattern: ")) << pattern;
  }
}

TEST(Schema, RefusesWhatItWouldNotEnforce) {
  EXPECT_EQ(refusal(parse_json(R"({"anyOf":[{"properties":{"a":{"$ref":"#"}}}]})")),
            R"(schema at $.anyOf[0].properties.a: the keyword "$ref" is not supported)");
  EXPECT_THAT(refusal(parse_json(R"({"format":"email"})")), HasSubstr("\"email\" is not supported"));
  for (const auto* schema :
       {"1", R"({"type":"text"})", R"({"type":[]})", R"({"minimum":"1"})", R"({"minItems":-1})",
        R"({"maxLength":1.5})", R"({"items":[{}]})", R"({"required":[1]})", R"({"anyOf":[]})",
        R"({"enum":1})", R"({"properties":[]})"}) {
    EXPECT_THAT(refusal(parse_json(schema)), HasSubstr("schema at $")) << schema;
  }
  EXPECT_EQ(refusal(parse_json(R"({"title":"t","default":{"$ref":1},"properties":{"$ref":true}})")),
            "accepted");
}

TEST(Schema, CopesWithLongStringsAndDeepValues) {
  EXPECT_TRUE(matches("^(a|b)+$", std::string(std::size_t{4} << 20U, 'a')));
  const auto deep = std::string(500, '[') + std::string(500, ']');
  EXPECT_THAT(verdict(R"({"items":{"const":[[1]]}})", deep), HasSubstr("$[0]: must be [[1]]"));
  EXPECT_THAT(refusal(parse_json(R"({"const":)" + deep + "}")), HasSubstr("nests deeper than 128"));
}

}  // namespace
}  // namespace starflow
