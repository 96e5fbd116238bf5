#include "actors/host_pacer.hpp"
#include "actors/site_list.hpp"
#include "model/error.hpp"
#include "net/public_address.hpp"
#include "unit/actors/support.hpp"

namespace starflow {
namespace {

Site site_with(std::string_view fields) {
  Document site = parse_object(R"({"name": "S", "uri_check": "https://s.test/u/{account}",
                                   "e_code": 200, "e_string": "yes", "m_code": 404, "m_string": "no"})");
  for (const auto& member : parse_object(fields)) site[member.key()] = member.value();
  return parse_site_list({{"sites", json::array(1, site)}}).at(0);
}

SiteQuestion question_with(std::string_view fields, std::string_view name) {
  return question_for(site_with(fields), name).value_or(SiteQuestion{.account = "(none)"});
}

TEST(SiteQuestions, EscapeTheNameForWhereItGoes) {
  constexpr std::string_view kName = "a/b?c&d=\"é\" #";
  const std::string escaped = "a%2Fb%3Fc%26d%3D%22%C3%A9%22%20%23";
  EXPECT_EQ(question_with("{}", kName).request.url.text, "https://s.test/u/" + escaped);
  EXPECT_EQ(question_with(R"({"uri_pretty": "https://s.test/?u={account}"})", kName).page,
            "https://s.test/?u=" + escaped);
  EXPECT_EQ(question_with(R"({"post_body": "u={account}"})", kName).request.body, "u=" + escaped);
  const auto posted = question_with(R"({"post_body": "{\"u\": \"{account}\"}"})", kName).request.body;
  EXPECT_EQ(string_at(parse_object(posted.value_or("")), "u"), kName);
  EXPECT_EQ(question_with(R"({"headers": {"X-User": "{account}"}})", kName).request.headers.at(0),
            "X-User: " + escaped);
}

TEST(SiteQuestions, AreNotAskedOfNamesThatDoNotFit) {
  constexpr std::string_view kInHost = R"({"uri_check": "https://{account}.s.test/"})";
  EXPECT_EQ(question_with(kInHost, "a-b").request.url.text, "https://a-b.s.test/");
  for (const auto* name : {"a.b", "b.test/", "a@b", "é"})
    EXPECT_EQ(question_with(kInHost, name).account, "(none)");
  for (const auto* name : {"..", ".", "a\r\nb"}) EXPECT_EQ(question_with("{}", name).account, "(none)");
}

TEST(SiteQuestions, StripWholeCharacters) {
  EXPECT_EQ(question_with(R"({"strip_bad_char": ".é"})", "a.é.è").account, "aè");
}

TEST(SiteLists, NameTheFault) {
  for (const auto& sample :
       {std::pair{R"({"uri_check": "ftp://s.test/{account}"})", "site 1 (S) must be an http"},
        {R"({"uri_check": "https://s.test/"})", "holds {account}"},
        {R"({"e_code": "200"})", "e_code"},
        {R"({"m_string": 4})", "m_string"},
        {R"({"headers": {"A": "b\nc"}})", "one line"},
        {R"({"valid": false})", "at least one valid site"}}) {
    EXPECT_THAT([&] { site_with(sample.first); },
                ::testing::ThrowsMessage<UsageError>(::testing::HasSubstr(sample.second)));
  }
}

TEST(PublicAddresses, LeaveOutEveryPrivateAndReservedRange) {
  const auto is_public = [](const char* text) { return is_public_address(parse_host(text).value()); };
  for (const auto* address : {"0.0.0.0",    "10.255.0.1",      "100.64.0.1",   "127.0.0.2", "169.254.0.1",
                              "172.16.0.1", "172.31.255.255",  "192.168.1.1",  "192.0.2.1", "198.19.0.1",
                              "224.0.0.1",  "255.255.255.255", "::",           "::1",       "::ffff:10.0.0.1",
                              "::10.0.0.1", "64:ff9b::a00:1",  "2002:a00:1::", "2001::1",   "fc00::1",
                              "fe80::1",    "ff02::1",         "a.test"}) {
    EXPECT_FALSE(is_public(address)) << address;
  }
  for (const auto* address : {"9.255.255.255", "11.0.0.0", "100.128.0.0", "172.15.255.255", "172.32.0.0",
                              "223.255.255.255", "::ffff:11.0.0.0", "2001:200::"}) {
    EXPECT_TRUE(is_public(address)) << address;
  }
}

TEST(HostPacer, SpacesAndHoldsEachHostByItself) {
  using namespace std::chrono_literals;
  HostPacer pacer(1s);
  const HostPacer::Time start(1h);
  EXPECT_EQ(pacer.take_turn("a.test", start), start);
  EXPECT_EQ(pacer.take_turn("a.test", start + 1ms), start + 1s);
  pacer.hold("a.test", start + 9s);
  pacer.hold("a.test", start + 2s);
  for (int i = 0; i < 1000; ++i) EXPECT_EQ(pacer.take_turn(std::to_string(i), start), start);
  EXPECT_EQ(pacer.take_turn("a.test", start + 8s), start + 9s);
  EXPECT_EQ(pacer.take_turn("a.test", start + 10s), start + 10s);
}

}  // namespace
}  // namespace starflow
