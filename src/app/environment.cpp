#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "app/sources.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

// A host variable may be a host, a host with a port, or a whole URL.
std::string with_port(const std::string& host, int port) {
  if (std::ranges::count(host, ':') > 1 && host.front() != '[') return fmt::format("[{}]:{}", host, port);
  return host.find(':') == std::string::npos || host.back() == ']' ? fmt::format("{}:{}", host, port) : host;
}

std::string service_url(const std::string& host, std::string_view scheme, int port) {
  if (host.empty() || host.find("://") != std::string::npos) return host;
  return fmt::format("{}://{}", scheme, with_port(host, port));
}

std::string password_of(const std::string& prefix) {
  const std::string file = environment_variable((prefix + "_PASSWORD_FILE").c_str());
  std::string password = environment_variable((prefix + "_PASSWORD").c_str());
  if (!password.empty() || file.empty()) return password;
  password = read_small_file(file);
  return password.substr(0, password.find_last_not_of("\r\n") + 1);
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Document read_environment() {
  Document settings;
  const auto set = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) settings[key] = value;
  };
  set("config", environment_variable("STARFLOW_CONFIG"));
  set("data", environment_variable("STARFLOW_DATA"));
  set("schema", environment_variable("STARINTEL_SCHEMA"));
  set("database", environment_variable("COUCHDB_DATABASE"));
  set("couchdb", service_url(environment_variable("COUCHDB_HOST"), "http", 5984));
  set("amqp", service_url(environment_variable("RABBITMQ_ADDRESS"), "amqp", 5672));
  if (const auto address = environment_variable("HTTP_API_LISTEN_ADDRESS"); !address.empty())
    set("listen", with_port(address, 5000));
  if (const auto origins = listed_words({environment_variable("STAR_AUTH_ALLOWED_ORIGINS")});
      !origins.empty())
    settings["allowed_origins"] = json::array(origins.begin(), origins.end());
  return settings;
}

std::string with_credentials(const std::string& url, const std::string& prefix) {
  const auto scheme_end = url.find("://");
  if (scheme_end == std::string::npos || url.find('@') != std::string::npos) return url;
  std::string user = environment_variable((prefix + "_USER").c_str());
  const std::string password = password_of(prefix);
  if (user.empty() && password.empty()) return url;
  if (user.empty()) user = prefix == "COUCHDB" ? "admin" : "guest";
  return fmt::format("{}{}:{}@{}", url.substr(0, scheme_end + 3), url_escaped(user), url_escaped(password),
                     url.substr(scheme_end + 3));
}

}  // namespace starflow
