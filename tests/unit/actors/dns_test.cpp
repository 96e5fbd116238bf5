#include <random>

#include "actors/dns_client.hpp"
#include "model/error.hpp"
#include "unit/actors/support.hpp"

namespace starflow {
namespace {

using namespace std::string_view_literals;

// A.test is an alias of b.test, which has an address, a null MX, a TXT in two strings and a HINFO.
constexpr auto kDnsReply =
    "\0\1\x81\x80\0\1\0\5\0\0\0\0"
    "\1A\4test\0\0\1\0\1"
    "\xc0\x0c\0\5\0\1\0\0\0\0\0\4\1b\xc0\x0e"
    "\xc0\x24\0\1\0\1\0\0\0\0\0\4\xc0\0\2\1"
    "\xc0\x24\0\x0f\0\1\0\0\0\0\0\3\0\0\0"
    "\xc0\x24\0\x10\0\1\0\0\0\0\0\6\2on\2ly"
    "\xc0\x24\0\x0d\0\1\0\0\0\0\0\2\0\0"sv;

std::vector<std::string> records_in_reply(std::string_view reply) {
  const std::vector<unsigned char> bytes(reply.begin(), reply.end());
  std::vector<std::string> lines;
  for (const auto& [type, owner, value] : parse_dns_answers(bytes))
    lines.push_back(owner + ' ' + std::to_string(static_cast<int>(type)) + ' ' + value);
  return lines;
}

TEST(DnsReplies, GiveEachRecordWithItsOwner) {
  EXPECT_THAT(records_in_reply(kDnsReply), ::testing::ElementsAre("a.test 5 b.test", "b.test 1 192.0.2.1",
                                                                  "b.test 15 ", "b.test 16 only"));
}

TEST(DnsReplies, AreRefusedWhenCutShort) {
  for (std::size_t size = 0; size < kDnsReply.size(); ++size)
    EXPECT_THROW(records_in_reply(kDnsReply.substr(0, size)), Invalid) << size;
}

TEST(DnsReplies, AreReadOrRefusedWhenDamaged) {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string reply(kDnsReply);
    reply[random() % reply.size()] = static_cast<char>(random());
    try {
      EXPECT_LE(records_in_reply(reply).size(), 5U);
    } catch (const Invalid&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace starflow
