#include "actors/dns_client.hpp"

// The calls that replace these are newer than the oldest c-ares supported.
#define CARES_NO_DEPRECATED
#include <ares.h>
#include <arpa/inet.h>
#include <fmt/core.h>
#include <poll.h>

#include <array>

#include "model/error.hpp"
#include "model/host_name.hpp"
#include "model/text.hpp"
#include "model/time.hpp"

namespace starflow {
namespace {

constexpr int kInternetClass = 1;
constexpr int kDnsTries = 2;
constexpr int kDnsPollMillis = 20;

class DnsReader {
 public:
  explicit DnsReader(std::span<const unsigned char> reply) : reply_(reply) {}

  std::size_t place() const { return place_; }
  std::span<const unsigned char> bytes(std::size_t count) {
    require(count <= reply_.size() - place_);
    place_ += count;
    return reply_.subspan(place_ - count, count);
  }
  unsigned number() {
    const auto pair = bytes(2);
    return pair[0] * 256U + pair[1];
  }
  std::string name() {
    char* expanded = nullptr;
    long length = 0;
    require(ares_expand_name(reply_.data() + place_, reply_.data(), static_cast<int>(reply_.size()),
                             &expanded, &length) == ARES_SUCCESS);
    const std::unique_ptr<char, void (*)(void*)> owner(expanded, ares_free_string);
    bytes(static_cast<std::size_t>(length));
    return ascii_lower(expanded);
  }
  std::string address(int family) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(family, bytes(family == AF_INET ? 4 : 16).data(), text.data(), text.size());
  }
  std::string strings_until(std::size_t end) {
    std::string joined;
    while (place_ < end) {
      const auto part = bytes(bytes(1)[0]);
      joined.append(part.begin(), part.end());
    }
    return joined;
  }

  static void require(bool well_formed) {
    if (!well_formed) throw Invalid("the reply is malformed");
  }

 private:
  std::span<const unsigned char> reply_;
  std::size_t place_ = 0;
};

std::optional<std::string> read_record_value(DnsReader& reader, unsigned type, std::size_t end) {
  switch (type) {
    case static_cast<unsigned>(DnsType::a):
      return reader.address(AF_INET);
    case static_cast<unsigned>(DnsType::aaaa):
      return reader.address(AF_INET6);
    case static_cast<unsigned>(DnsType::mx):
      reader.number();  // The preference.
      return reader.name();
    case static_cast<unsigned>(DnsType::cname):
    case static_cast<unsigned>(DnsType::ns):
    case static_cast<unsigned>(DnsType::ptr):
      return reader.name();
    case static_cast<unsigned>(DnsType::txt):
      return reader.strings_until(end);
    default:
      reader.bytes(end - reader.place());
      return std::nullopt;
  }
}

// Of a reply with no answers, from its authority section on. "No such record" comes with the zone's SOA or
// with nothing, and from a server that has the zone or has asked it (RFC 2308).
bool is_referral(DnsReader& reader, unsigned flags, unsigned authorities) {
  constexpr unsigned kAuthoritative = 0x400;
  constexpr unsigned kRecurses = 0x80;
  constexpr unsigned kResultCode = 0xF;
  constexpr unsigned kSoa = 6;
  if ((flags & (kAuthoritative | kResultCode)) != 0) return false;
  bool names_servers = false;
  for (unsigned i = 0; i < authorities; ++i) {
    reader.name();
    const unsigned type = reader.number();
    if (type == kSoa) return false;
    names_servers = names_servers || type == static_cast<unsigned>(DnsType::ns);
    reader.bytes(6);
    reader.bytes(reader.number());
  }
  return names_servers || (flags & kRecurses) == 0;
}

void on_dns_reply(void* context, int status, int /*timeouts*/, unsigned char* reply, int size) {
  auto& answer = *static_cast<DnsAnswer*>(context);
  answer.timed_out = status == ARES_ETIMEOUT;
  if (status == ARES_ECONNREFUSED) {
    // c-ares has one status for all of these.
    answer.failure = "the servers answer SERVFAIL or REFUSED, or cannot be reached";
  } else if (status != ARES_SUCCESS && status != ARES_ENODATA && status != ARES_ENOTFOUND) {
    answer.failure = answer.timed_out ? "timed out" : ares_strerror(status);
  } else if (reply != nullptr) {
    // "No such name" may come with the alias that led to it.
    try {
      answer.records = parse_dns_answers({reply, static_cast<std::size_t>(size)});
    } catch (const std::exception& error) {
      answer.failure = error.what();
    }
  }
}

std::string servers_in(const ActorOptions& options) {
  std::vector<std::string> servers;
  for (const auto& word : options.words("servers")) {
    const auto server = parse_host_and_port(word, Ipv4Forms::kDottedDecimal);
    if (!server || !server->host.is_address || server->port == 0) {
      options.refuse("servers",
                     R"(addresses such as "192.0.2.53:53" or "[2001:db8::53]:53", not )" + printable(word));
    }
    const std::string& address = server->host.name;
    servers.push_back(fmt::format("{}:{}",
                                  address.find(':') == std::string::npos ? address : '[' + address + ']',
                                  server->port.value_or(53)));
  }
  return join(servers, ",");
}

void check_ares(int status) {
  if (status != ARES_SUCCESS) throw UsageError(std::string("cannot set up DNS: ") + ares_strerror(status));
}

}  // namespace

std::vector<DnsRecord> parse_dns_answers(std::span<const unsigned char> reply) {
  DnsReader reader(reply);
  reader.number();  // The id.
  const unsigned flags = reader.number();
  const unsigned questions = reader.number();
  const unsigned answers = reader.number();
  const unsigned authorities = reader.number();
  reader.number();  // The size of the last section.
  for (unsigned i = 0; i < questions; ++i) {
    reader.name();
    reader.bytes(4);
  }
  if (answers == 0 && is_referral(reader, flags, authorities))
    throw Invalid("the server does not look it up, and only refers to others; name a recursive one");
  std::vector<DnsRecord> records;
  for (unsigned i = 0; i < answers; ++i) {
    std::string owner = reader.name();
    const unsigned type = reader.number();
    reader.bytes(6);  // The class and time to live.
    const std::size_t length = reader.number();
    const std::size_t end = reader.place() + length;
    auto value = read_record_value(reader, type, end);
    DnsReader::require(reader.place() == end);
    if (value) records.push_back({static_cast<DnsType>(type), std::move(owner), std::move(*value)});
  }
  return records;
}

DnsClient::DnsClient(const ActorOptions& options)
    : DnsClient(servers_in(options),
                std::chrono::milliseconds(seconds_to_millis(options.number("query_timeout", 2, 0.01, 60)))) {}

DnsClient::DnsClient(const std::string& servers, std::chrono::milliseconds timeout)
    : channel_(nullptr, ares_destroy) {
  static const int library_status = ares_library_init(ARES_LIB_INIT_ALL);
  check_ares(library_status);
  ares_options options{};
  options.timeout = static_cast<int>(timeout.count());
  options.tries = kDnsTries;
  ares_channel channel = nullptr;
  check_ares(ares_init_options(&channel, &options, ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES));
  channel_.reset(channel);
  if (!servers.empty()) check_ares(ares_set_servers_ports_csv(channel, servers.c_str()));
}

std::vector<DnsAnswer> DnsClient::ask(const std::string& name, const std::vector<DnsType>& types,
                                      const std::function<bool()>& stop) {
  std::vector<DnsAnswer> answers;
  answers.reserve(types.size());
  // No query may outlive the answer that it writes to.
  std::unique_ptr<ares_channeldata, void (*)(ares_channel)> cancel(channel_.get(), ares_cancel);
  for (const DnsType type : types) {
    ares_query(channel_.get(), name.c_str(), kInternetClass, static_cast<int>(type), on_dns_reply,
               &answers.emplace_back(DnsAnswer{.type = type}));
  }
  while (!stop() && advance()) {
  }
  cancel.reset();
  return answers;
}

// False when no query is open.
bool DnsClient::advance() {
  timeval wait{};
  if (ares_timeout(channel_.get(), nullptr, &wait) == nullptr) return false;
  std::array<ares_socket_t, ARES_GETSOCK_MAXNUM> sockets{};
  const auto wanted = static_cast<unsigned>(ares_getsock(channel_.get(), sockets.data(), sockets.size()));
  std::vector<pollfd> watched;
  for (unsigned i = 0; i < sockets.size(); ++i) {
    const int events = ((wanted >> i & 1U) != 0 ? POLLIN : 0) |
                       ((wanted >> (i + ARES_GETSOCK_MAXNUM) & 1U) != 0 ? POLLOUT : 0);
    if (events != 0) watched.push_back({sockets.at(i), static_cast<short>(events), 0});
  }
  poll(watched.data(), watched.size(), kDnsPollMillis);
  for (const pollfd& socket : watched) {
    if (socket.revents == 0) continue;
    ares_process_fd(channel_.get(), (socket.revents & ~POLLOUT) != 0 ? socket.fd : ARES_SOCKET_BAD,
                    (socket.revents & POLLOUT) != 0 ? socket.fd : ARES_SOCKET_BAD);
  }
  // For the time-outs.
  ares_process_fd(channel_.get(), ARES_SOCKET_BAD, ARES_SOCKET_BAD);
  return true;
}

}  // namespace starflow
