#include "model/error.hpp"
#include "model/text.hpp"
#include "unit/actors/support.hpp"

namespace starflow {
namespace {

using ::testing::HasSubstr;

test::Result enrich(const Document& input, const test::Given& given = {}) {
  return test::run(builtin("domain-enricher"), input, given);
}

std::string permanent_failure(const test::Result& result) {
  return result.failure && !result.failure->retry() ? result.failure->what() : "";
}

TEST(DomainEnricher, PassesTheCaseFile) {
  for (const auto& sample : read_cases("domains.jsonl")) {
    SCOPED_TRACE(to_json(sample));
    const auto result = enrich({{"dtype", "target"}, {"target", sample.at("target")}});
    if (flag_at(sample, "error")) {
      EXPECT_THAT(permanent_failure(result), HasSubstr(std::string(string_at(sample, "target"))));
      continue;
    }
    const bool is_address = sample.contains("ip");
    const auto name = string_at(sample, is_address ? "ip" : "record");
    const Document host{{"dtype", "host"}, {"ip", name}};
    const Document domain{
        {"dtype", "domain"}, {"record", name}, {"recordType", "A"}, {"resolvedAddresses", json::array()}};
    ASSERT_EQ(result.emitted.size(), 1U);
    EXPECT_EQ(to_json(result.emitted[0].document), to_json(is_address ? host : domain));
    EXPECT_EQ(result.emitted[0].key, name);
    EXPECT_EQ(result.emitted[0].predicate, "derived-from");
  }
}

TEST(DomainEnricher, TakesTheHostOfAUrlOfEitherGeneration) {
  EXPECT_EQ(enrich({{"dtype", "url"}, {"url", "https://A.test/x"}}).emitted.at(0).id,
            "domain:default:a.test");
  EXPECT_EQ(enrich(parse_object(R"({"dtype": "url", "data": {"url": "http://[2001:db8::1]:81/"}})"))
                .emitted.at(0)
                .id,
            "host:default:2001:db8::1");
}

TEST(DomainEnricher, UsesTheDocumentThatATargetNames) {
  const Document target{{"dtype", "target"}, {"target", "d1"}};
  for (const auto* name : {"url", "record", "domain", "ip"}) {
    EXPECT_EQ(enrich(target, {.stored = {Document{{"_id", "d1"}, {name, "192.0.2.7"}}}}).emitted.at(0).key,
              "192.0.2.7");
  }
  EXPECT_THAT(permanent_failure(enrich(target, {.stored = {Document{{"_id", "d1"}, {"url", ""}}}})),
              HasSubstr("\"d1\""));
}

TEST(DomainEnricher, NamesWhatItCannotUse) {
  EXPECT_THAT(permanent_failure(enrich({{"dtype", "url"}, {"url", "/only/a/path"}})),
              HasSubstr("/only/a/path"));
  EXPECT_THAT(permanent_failure(enrich({{"dtype", "url"}, {"path", "/"}})), HasSubstr("no \"url\""));
  EXPECT_THAT(permanent_failure(enrich({{"dtype", "target"}, {"target", 42}})), HasSubstr("42"));
}

TEST(BuiltinActors, SubscribeAndRefuseUnknownOptions) {
  for (const auto& [name, on] :
       {std::pair{"url-extractor", "new.message"}, {"domain-enricher", "new.url, new.email"}}) {
    const auto actor = builtin(name);
    EXPECT_EQ(join(actor.on), on);
    EXPECT_THAT(
        [&] {
          actor.create({{"colour", "red"}});
        },
        ::testing::ThrowsMessage<UsageError>(HasSubstr("colour")));
  }
}

}  // namespace
}  // namespace starflow
