#include "net/web_options.hpp"

#include <filesystem>

#include "model/error.hpp"
#include "model/scope.hpp"
#include "model/text.hpp"
#include "net/public_address.hpp"

namespace starflow {
namespace {

// The addresses, besides the public ones, that may be connected to. None if there is no scope.
std::optional<Scope> private_ranges_in(const ActorOptions& options) {
  const auto* given = options.has("allow_private") ? &options.at("allow_private") : nullptr;
  if (given == nullptr || *given == false) return std::nullopt;
  Scope ranges;
  if (*given == true) return ranges;
  constexpr std::string_view kRequirement = "true, false or a list of addresses and CIDR ranges";
  if (!given->is_array()) options.refuse("allow_private", kRequirement);
  for (const auto& range : options.words("allow_private")) {
    // As a rule of a scope, a domain would leave every address allowed.
    const auto address = parse_host(range.substr(0, range.find('/')));
    if (!address || !address->is_address) options.refuse("allow_private", kRequirement);
    try {
      ranges.allow(range);
    } catch (const Invalid&) {
      options.refuse("allow_private", kRequirement);
    }
  }
  return ranges;
}

std::string user_agent_in(const ActorOptions& options) {
  std::string agent = options.has("user_agent") ? options.word("user_agent") : "starflow";
  if (printable(agent, 1000) != agent) options.refuse("user_agent", "one line of at most 1000 bytes");
  return agent;
}

std::string proxy_in(const ActorOptions& options) {
  if (!options.has("proxy")) return {};
  std::string proxy = options.word("proxy");
  const std::string scheme = ascii_lower(proxy.substr(0, proxy.find("://")));
  if (!parse_url(proxy) || !is_word_in(scheme, " http https socks4 socks4a socks5 socks5h "))
    options.refuse("proxy", R"(a URL such as "http://proxy.example:3128" or "socks5h://127.0.0.1:9050")");
  return proxy;
}

std::string ca_file_in(const ActorOptions& options) {
  if (!options.has("ca_file")) return {};
  if (std::error_code error; !std::filesystem::is_regular_file(options.word("ca_file"), error))
    options.refuse("ca_file", "a file that exists");
  return options.word("ca_file");
}

}  // namespace

std::vector<std::string_view> with_web_options(std::vector<std::string_view> own) {
  own.insert(own.end(), {"allow_private", "max_reply_bytes", "user_agent", "proxy", "ca_file"});
  return own;
}

WebClient::Rules web_rules(const ActorOptions& options, int usual_reply_bytes) {
  const auto objection = [allowed = private_ranges_in(options)](const Host& address) {
    const bool is_allowed = is_public_address(address) || (allowed && allowed->admits(address));
    return is_allowed ? "" : address.name + " is a private address; see the option allow_private";
  };
  return {.max_reply_bytes =
              static_cast<std::size_t>(options.whole("max_reply_bytes", usual_reply_bytes, 1, 1 << 26)),
          .objection = objection,
          .user_agent = user_agent_in(options),
          .proxy = proxy_in(options),
          .ca_file = ca_file_in(options)};
}

Url url_option(const ActorOptions& options, std::string_view key) {
  const std::string given = options.word(key);
  auto url = parse_web_url(given);
  if (!url || given.find('@') < given.find('/', given.find("://") + 3))
    options.refuse(key, "an http or https URL, with no user or password");
  return std::move(*url);
}

}  // namespace starflow
