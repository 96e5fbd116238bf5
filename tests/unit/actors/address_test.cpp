#include "model/address.hpp"

#include <gtest/gtest.h>

#include <random>

namespace starflow {
namespace {

using Spellings = std::initializer_list<std::pair<std::string_view, std::string_view>>;

void expect_hosts(Spellings spellings, bool is_address) {
  for (const auto& [written, name] : spellings) {
    const Host host = parse_host(written).value_or(Host{});
    EXPECT_EQ(host.name, name) << written;
    EXPECT_EQ(host.is_address, is_address) << written;
  }
}

TEST(ParseHost, GivesEachDomainOneSpelling) {
  expect_hosts({{"\ufeff\u00a0A.test.\u200b\r\n", "a.test"},
                {"a。b．c｡test。", "a.b.c.test"},
                {"ＥＸＡＭＰＬＥ.test", "example.test"},
                {"BU\u0308CHER.test", "xn--bcher-kva.test"},
                {"faß.test", "xn--fa-hia.test"},
                {"☃.test", "xn--n3h.test"},
                {"exa\u00admple.test", "example.test"},
                {"_sip._tcp.bücher.test", "_sip._tcp.xn--bcher-kva.test"},
                {"r3---sn.a.test", "r3---sn.a.test"},
                {"blog-.a.test", "blog-.a.test"},
                {"a(.)b{.}c[DOT]d [.] test", "a.b.c.d.test"},
                {"a.test:8443", "a.test"},
                {"a.test/@me?u=http://b.test", "a.test"},
                {"hXXps[:]//me:p@ss@a[.]test:1/", "a.test"},
                {"ssh://git@a.test", "a.test"},
                {"http://a.test\\@b.test/", "a.test"},
                {"http://a.test#@b.test/", "a.test"},
                {"http://%41.test/", "a.test"},
                {"192.0.2.7.test", "192.0.2.7.test"},
                {"localhost", "localhost"}},
               false);
}

TEST(ParseHost, GivesEachAddressOneSpelling) {
  for (const auto* written : {"192.0.2.7:80", "192[.]0[.]2[.]7", "192。0。2。７", "192.0.2.7/admin",
                              "::ffff:192.0.2.7", "[::FFFF:c000:207]:1", "http://3221225991/",
                              "http://0xC0000207", "http://0300.0.02.07/", "http://192.0.519./"}) {
    expect_hosts({{written, "192.0.2.7"}}, true);
  }
  for (const auto* written :
       {"2001:0DB8:0:0:0:0:0:1", "[2001:db8::1]", "[2001:db8::1]:53", "2001[:]db8::1"}) {
    expect_hosts({{written, "2001:db8::1"}}, true);
  }
}

TEST(ParseHost, RefusesWhatIsNoHost) {
  for (const auto* written : {"",
                              " ",
                              ".",
                              ".a.test",
                              "a.test..",
                              "http://*.a.test/",
                              "me@a.test",
                              "me[at]a.test",
                              "mailto:me@a.test",
                              "-a.test",
                              "a-.test",
                              "a.123",
                              "a.0x1f",
                              "3221225991",
                              "192.0.2",
                              "192.0.2.07",
                              "192.0.2.256",
                              "192.0.2.0/24",
                              "2001:db8::/32",
                              "http://4294967296/",
                              "http://192.0.2.08/",
                              "http://1.2.3.4.5/",
                              "a.test:65536",
                              "a.test:",
                              "a.test:-1",
                              "a.test:x",
                              "[a.test]",
                              "[2001:db8::1",
                              "fe80::1%eth0",
                              "http://2001:db8::1/",
                              "http://",
                              "file:///a",
                              "and/or",
                              "a.test,b.test",
                              "ü b.test",
                              "a／b.test",
                              "\xff.test",
                              "http://a%00.test/",
                              "http://a.test%3A80/"}) {
    EXPECT_FALSE(parse_host(written)) << written;
  }
  EXPECT_FALSE(parse_host(std::string("::1\0x", 5)));
}

TEST(ParseHost, HoldsTheLengthLimits) {
  const std::string label(63, 'a');
  EXPECT_TRUE(parse_host(label + ".test"));
  EXPECT_FALSE(parse_host(label + "a.test"));
  EXPECT_FALSE(parse_host(label.substr(2) + "ü.test"));
  const std::string longest = label + '.' + label + '.' + label + '.' + label.substr(2);
  EXPECT_TRUE(parse_host(longest + '.'));
  EXPECT_FALSE(parse_host(longest + 'a'));
}

TEST(ParseUrl, GivesOneSpelling) {
  for (const auto& [written, clean] :
       Spellings{{"HTTPS://me:secret@A.test.:0443", "https://a.test/"},
                 {"http://a.test:443?q", "http://a.test:443/?q"},
                 {"fxp://a.test:21/?#", "ftp://a.test/"},
                 {"http://a.test:/a/./b/../%2e%2E/../c//d/..", "http://a.test/c//"},
                 {"http://a.test/%7e%2f%c3%bcü 5%", "http://a.test/~%2F%C3%BC%C3%BC%205%25"},
                 {"http://[2001:DB8:0::1]:81/#A?b", "http://[2001:db8::1]:81/#A?b"},
                 {"http://[::ffff:192.0.2.7]/", "http://192.0.2.7/"}}) {
    EXPECT_EQ(parse_url(written).value_or(Url{}).text, clean);
  }
}

TEST(ParseUrl, LeavesACleanUrlAsItIs) {
  const std::vector<std::string> pieces = {"a", "B", ".", "..", "/", "\\", "%",     "2e", "41", "?",
                                           "#", "@", ":", "80", "ü", "。", "[::1]", " ",  "0x"};
  std::mt19937 random(1);
  int parsed = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string written = "http://";
    for (auto count = random() % 12; count > 0; --count) written += pieces[random() % pieces.size()];
    const auto url = parse_url(written);
    if (!url) continue;
    ++parsed;
    EXPECT_EQ(parse_url(url->text).value_or(Url{}).text, url->text) << written;
    EXPECT_EQ(parse_host(url->host.name), url->host) << written;
  }
  EXPECT_GT(parsed, 300);
}

}  // namespace
}  // namespace starflow
