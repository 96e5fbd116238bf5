#include "model/error.hpp"
#include "unit/actors/support.hpp"

namespace starflow {
namespace {

TEST(BuiltinActors, OnlyTheFirstTwoAreOn) {
  std::vector<std::string> on;
  for (const auto& actor : builtin_actors()) {
    if (actor.enabled) on.push_back(actor.name);
  }
  EXPECT_THAT(on, ::testing::ElementsAre("url-extractor", "domain-enricher"));
}

TEST(BuiltinActors, NameWhatIsWrongWithTheirOptions) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"dns-resolver", R"({"server": "x"})", "takes servers, record_types, query_timeout"},
      {"dns-resolver", R"({"servers": "192.0.2.53"})", "a list of one or more"},
      {"dns-resolver", R"({"servers": ["ns.test:53"]})", "not ns.test:53"},
      {"dns-resolver", R"({"servers": ["192.0.2.53:0"]})", "not 192.0.2.53:0"},
      {"dns-resolver", R"({"record_types": ["SOA"]})", "A, AAAA, CNAME, MX, NS and TXT"},
      {"dns-resolver", R"({"query_timeout": "soon"})", "a number from"},
      {"username-candidates", R"({"max": 1})", "takes max_candidates"},
      {"username-candidates", R"({"max_candidates": 0})", "from 1 to 100"},
      {"account-verifier", "{}", R"("sites" of account-verifier must be given)"},
      {"account-verifier", R"({"site": "x"})", "takes sites, host_rate"},
      {"account-verifier", R"({"sites": "no/such.json"})", "no/such.json"},
      {"account-verifier", R"({"allow_private": ["a.test"]})", "CIDR ranges"},
      {"account-verifier", R"({"allow_private": ["10.0.0.0/33"]})", "CIDR ranges"},
      {"account-verifier", R"({"host_rate": 0})", "host_rate"},
      {"graph-pivot", "{}", "one or more rules"},
      {"graph-pivot", R"({"rules": [{"side": "x"}]})", "rule 1 takes predicate, end, field, actor"},
      {"graph-pivot", R"({"rules": [{"predicate": "p", "end": "target", "actor": "a"}]})", "\"field\""},
      {"graph-pivot", R"({"rules": [{"predicate": "p", "end": "x", "field": "f", "actor": "a"}]})",
       R"("source" or "target")"}};
  for (const auto& sample : cases) {
    EXPECT_THAT([&] { builtin(sample[0]).create(parse_object(sample[1])); },
                ::testing::ThrowsMessage<UsageError>(::testing::HasSubstr(sample[2])));
  }
}

}  // namespace
}  // namespace starflow
