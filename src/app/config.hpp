#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pipeline/records/env.hpp"

namespace starflow {

struct Config {
  Settings settings;
  /// Built-in and configured, enabled or not.
  std::vector<LocalActor> actors;
  std::filesystem::path data;
  std::string listen;
  std::string api_key;
  /// Those of the web pages that may call the server.
  std::vector<std::string> allowed_origins;
  /// URLs with credentials. Empty for the embedded back end.
  std::string amqp;
  std::string couchdb;
  std::string database;
  std::string ca_file;
  bool quorum_queues = false;
  /// A server on the data folder uses RabbitMQ, so it would never see what went to the embedded bus.
  bool served_on_amqp = false;
  /// What all this was made from, without the secrets, for other commands on the same data folder.
  Document merged;
};

/// Whether, with no config file named, the settings of a server that runs on the data folder take its place.
enum class ServerSettings { adopt, ignore };

/// Flags beat the environment, which beats the config file. `flags` has the file's shape, and may also have
/// "config", the file's path. Throws UsageError.
Config load_config(const Document& flags, ServerSettings server);

/// Throws UsageError if no target could reach an actor of this name. With RabbitMQ it may be an external one.
void check_addressee(const Config& config, std::string_view actor);

}  // namespace starflow
