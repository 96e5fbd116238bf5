#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <set>

#include "model/error.hpp"
#include "model/indicator_search.hpp"
#include "model/json.hpp"
#include "model/scope.hpp"
#include "model/text.hpp"

namespace starflow::indicators_test {
namespace {

std::vector<Document> cases_in(const std::string& name) {
  std::ifstream file(STARFLOW_SOURCE_DIR "/tests/cases/" + name);
  std::vector<Document> cases;
  for (std::string line; std::getline(file, line);) cases.push_back(parse_object(line));
  EXPECT_FALSE(cases.empty());
  return cases;
}

json::value shown(const std::optional<Indicator>& indicator) {
  return indicator ? json::array{json::string(indicator->dtype()), json::string(indicator->key)}
                   : json::value();
}

json::array all_in(std::string_view text) {
  json::array found;
  find_indicators(text, {[&](const Indicator& each, std::size_t) { found.push_back(shown(each)); }});
  return found;
}

TEST(Indicators, AreWhatTheCasesSay) {
  for (const Document& each : cases_in("indicators.jsonl")) {
    if (each.contains("value")) {
      EXPECT_EQ(shown(parse_indicator(string_at(each, "value"))), each.at("is")) << each;
    } else {
      EXPECT_EQ(all_in(string_at(each, "text")), each.at("finds")) << each;
    }
  }
}

TEST(Indicators, ADomainByTypeMayHaveAnySuffix) {
  EXPECT_EQ(parse_indicator("Printer.Office", IndicatorType::domain).value().key, "printer.office");
  EXPECT_EQ(parse_indicator("db.madeup", IndicatorType::domain).value().key, "db.madeup");
  EXPECT_FALSE(parse_indicator("192.0.2.7", IndicatorType::domain));
}

TEST(Indicators, ALetterOfAnotherEncodingIsDoubtedAndItsQuotesAreNot) {
  std::vector<std::string> heard;
  find_indicators(
      "\x93"
      "a.example\x94\r\nb\xe4nk.example\rhttp://b\xe4nk.example/ caf\xe9\nb.example",
      {[&](const Indicator& found, std::size_t line) { heard.push_back(std::to_string(line) + found.key); },
       [&](std::string_view, std::size_t line) { heard.push_back(std::to_string(line) + "?"); }});
  EXPECT_THAT(heard, testing::ElementsAre("0a.example", "1?", "2?", "3b.example"));
}

std::string made_of(std::mt19937& random, const std::vector<std::string>& pieces, std::size_t most) {
  std::string text;
  for (std::size_t count = 1 + random() % most; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

std::string any_value(std::mt19937& random) {
  const std::vector<std::string> starts = {"",   "",         "http://",    "HXXPS://", "a.b@",
                                           "*.", "192.0.2.", "2001:db8::", "AS",       "cve-2021-"};
  const std::vector<std::string> pieces = {
      "a",   "Example", ".", ".org", ".test", "1", "20", "4428", "-",      "/",   ":",         "ü", "%2E",
      "%41", "(",       ")", "[.]",  "?",     "#", "@",  " ",    "\u200b", "/..", "192.0.2.9", "'", "%"};
  return made_of(random, starts, 1) + made_of(random, pieces, 6);
}

TEST(Indicators, NormalisingTwiceChangesNothing) {
  std::mt19937 random(1);
  std::set<IndicatorType> types;
  for (int round = 0; round < 30'000; ++round) {
    const std::string value = any_value(random);
    const auto once = parse_indicator(value);
    if (!once) continue;
    types.insert(once->type);
    ASSERT_EQ(shown(parse_indicator(once->key)), shown(once)) << value;
  }
  EXPECT_EQ(types.size(), 6);
}

TEST(Indicators, ADefangedValueIsThePlainOneAloneAndInText) {
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round) {
    const std::string plain =
        made_of(random,
                {"www.example.org", "192.0.2.7", "192.0.2.0/24", "https://a.example.org/b.php?c=d",
                 "http://192.0.2.7:8080/", "first.last@example.org", "2001:db8::1"},
                1);
    std::string defanged =
        plain.starts_with("http") ? made_of(random, {"hxxp", "hXXp", "hxtp", "meow", "http"}, 1) : "";
    for (const char byte : plain.substr(defanged.size())) {
      defanged +=
          byte == '.'
              ? made_of(random, {".", "[.]", "(.)", "{.}", "[dot]", "(DOT)", " [.] ", "[.] ", "\\."}, 1)
          : byte == '@' ? made_of(random, {"@", "[at]", "(at)", "[@]", " [at] "}, 1)
          : byte == ':' ? made_of(random, {":", "[:]"}, 1)
                        : std::string(1, byte);
    }
    ASSERT_EQ(parse_indicator(defanged).value_or(Indicator()).id_in("d"),
              parse_indicator(plain).value().id_in("d"))
        << defanged;
    ASSERT_EQ(all_in("Seen at " + defanged + ", twice."), json::array({shown(parse_indicator(plain))}))
        << defanged;
  }
}

Scope scope_of(const json::value& allow, const json::value& deny = json::array()) {
  return Scope::from_json({{"allow", allow}, {"deny", deny}});
}

TEST(Scope, HoldsAgainstTargetsAsTheCasesSay) {
  for (const Document& each : cases_in("scope.jsonl")) {
    const Document target{{"dtype", "target"}, {"target", each.at("target")}};
    EXPECT_EQ(scope_of(each.at("allow"), each.at("deny")).admits(target), flag_at(each, "runs")) << each;
  }
}

TEST(Scope, HoldsAgainstEveryTypeOfIndicator) {
  const Scope scope = scope_of(parse_json(R"(["example.org", "192.0.2.0/24"])"));
  const auto admits = [&](std::string_view value) {
    return scope.admits(parse_indicator(value).value().to_document());
  };
  for (const auto* value : {"a.example.org", "192.0.2.7", "192.0.2.0/25", "http://example.org/example.net",
                            "a@example.org", "9e107d9d372bb6826bd81d3542a419d6", "CVE-2021-44228"})
    EXPECT_TRUE(admits(value)) << value;
  for (const auto* value :
       {"example.net", "2001:db8::1", "192.0.0.0/16", "AS64496", "http://intranet/", "a@example.net"})
    EXPECT_FALSE(admits(value)) << value;
  for (const auto* document : {R"({"dtype": "domain", "record": "*.Example.NET:443 [200]"})",
                               R"({"dtype": "domain", "record": "a b!"})",
                               R"({"dtype": "host", "ip": ["192.0.2.1", "198.51.100.1"]})",
                               R"({"dtype": "x", "data": {"host": "example.net"}})"})
    EXPECT_FALSE(scope.admits(parse_object(document))) << document;
}

TEST(Scope, RefusesARuleThatOnlyLooksLikeADomain) {
  for (const auto* rule : {"192.0.2.20-10", "192.0.2.0/33", "AS64496:80", "*.192.0.2.1", "example.org/a"})
    EXPECT_THROW(Scope().allow(rule), Invalid) << rule;
}

TEST(Scope, NarrowsRangesAndSubdomainsToWhatBothHave) {
  const Scope both = scope_of(parse_json(R"(["192.0.2.0-20", "example.org"])"))
                         .narrowed_by(scope_of(parse_json(R"(["192.0.2.10-30", "*.example.org"])")));
  EXPECT_EQ(to_json(both.to_json()), R"({"allow":["*.example.org","192.0.2.10-192.0.2.20"],"deny":[]})");
}

}  // namespace
}  // namespace starflow::indicators_test
