#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pipeline/env.hpp"

namespace starflow {

struct Config {
  Settings settings;
  /// Built-in and configured, enabled or not.
  std::vector<ActorDefinition> actors;
  std::filesystem::path data;
  std::string listen;
  std::string api_key;
  /// URLs with credentials. Empty for the embedded back end.
  std::string amqp;
  std::string couchdb;
  std::string database;
  std::string ca_file;
  bool quorum_queues = false;
  /// What all this was made from, without the secrets, for other commands on the same data folder.
  Document merged;
};

/// Flags beat the environment, which beats the config file. `flags` has the file's shape, and may also have
/// "config", the file's path. With no file named, the settings of a server that runs on the data folder take
/// its place. Throws UsageError.
Config load_config(const Document& flags);

/// Throws UsageError if no target could reach an actor of this name. With RabbitMQ it may be an external one.
void check_addressee(const Config& config, std::string_view actor);

}  // namespace starflow
