#pragma once

#include <filesystem>
#include <optional>

#include "starflow/document.hpp"

namespace starflow {

/// While it lives, says that a server runs on a data folder, and with which settings. The mark is a file
/// lock, so it does not outlive a server that is killed.
class ServerMark {
 public:
  ServerMark(const std::filesystem::path& data, const Document& settings);
  ~ServerMark();
  ServerMark(const ServerMark&) = delete;
  ServerMark& operator=(const ServerMark&) = delete;

 private:
  int file_;
};

bool server_runs_on(const std::filesystem::path& data);
/// Nothing if no server runs there, or it is another user's: settings name programs to run.
std::optional<Document> server_settings(const std::filesystem::path& data);

}  // namespace starflow
