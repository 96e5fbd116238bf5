#include "ports/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>

#include "model/actor_keys.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::log {
namespace {

std::atomic<bool> logs_json = false;

spdlog::logger& logger() {
  // Never destroyed: an actor that timed out may still log while the program exits.
  static auto* const instance = [] {
    auto* made = new spdlog::logger("starflow", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%l: %v");
    return made;
  }();
  return *instance;
}

spdlog::level::level_enum spdlog_level(Level level) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
}

}  // namespace

void set_level(Level level) { logger().set_level(spdlog_level(level)); }

void set_style(Style style) {
  if (logs_json) return;
  const char* pattern = style == Style::plain ? "%l: %v" : "\r\033[2K%l: %v";
  logger().set_pattern(style == Style::timed ? "%Y-%m-%dT%H:%M:%S.%eZ %l: %v" : pattern,
                       spdlog::pattern_time_type::utc);
}

void use_json() {
  logs_json = true;
  logger().set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})", spdlog::pattern_time_type::utc);
}

void write(Level level, std::string_view message, std::string_view trace_id) {
  if (!logger().should_log(spdlog_level(level))) return;
  std::string line = printable(without_keys(std::string(message)), 4000);
  if (logs_json) {
    std::string members = "\"msg\":";
    append_json_string(members, line);
    if (!trace_id.empty()) append_json_string(members += ",\"trace_id\":", trace_id);
    line = std::move(members);
  }
  logger().log(spdlog_level(level), spdlog::string_view_t(line));
}

}  // namespace starflow::log
