// DNS queries over c-ares. Names are asked as they are: no hosts file and no search domains.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/actor_options.hpp"

struct ares_channeldata;

namespace starflow {

enum class DnsType : std::uint8_t { a = 1, ns = 2, cname = 5, ptr = 12, mx = 15, txt = 16, aaaa = 28 };

struct DnsRecord {
  DnsType type;
  /// In lower case, with no final dot.
  std::string owner;
  /// An address, a name spelled like `owner` (empty for the root), or a TXT record's strings joined.
  std::string value;
};

/// The records of those types in a reply's answer section. Throws Invalid if the reply is malformed, or is a
/// referral.
std::vector<DnsRecord> parse_dns_answers(std::span<const unsigned char> reply);

struct DnsAnswer {
  DnsType type;
  std::vector<DnsRecord> records;
  /// Why there is no answer. "No such name" and "no such record" are answers.
  std::string failure;
  bool timed_out = false;
};

class DnsClient {
 public:
  /// `servers` is "ip:port,ip:port", or empty for the system's.
  DnsClient(const std::string& servers, std::chrono::milliseconds timeout);
  /// By the options `servers` and `query_timeout`.
  explicit DnsClient(const ActorOptions& options);

  /// Sends a query of each type at once and waits for all. Those open when `stop` turns true fail.
  std::vector<DnsAnswer> ask(const std::string& name, const std::vector<DnsType>& types,
                             const std::function<bool()>& stop);

 private:
  bool advance();

  std::unique_ptr<ares_channeldata, void (*)(ares_channeldata*)> channel_;
};

}  // namespace starflow
