// The log, on standard error. Never give it a password or a document's body.
#pragma once

#include <string_view>

namespace starflow::log {

enum class Level { debug, info, warning, error };

enum class Style {
  /// For a command that someone is watching.
  plain,
  /// The same, on a terminal with a line of progress, which each entry clears first.
  over_progress,
  timed,
};

void set_level(Level level);
void set_style(Style style);
/// One JSON object a line from now on, whatever the style.
void use_json();
/// Only JSON shows `trace_id`.
void write(Level level, std::string_view message, std::string_view trace_id = {});

inline void debug(std::string_view message, std::string_view trace_id = {}) {
  write(Level::debug, message, trace_id);
}
inline void info(std::string_view message, std::string_view trace_id = {}) {
  write(Level::info, message, trace_id);
}
inline void warning(std::string_view message, std::string_view trace_id = {}) {
  write(Level::warning, message, trace_id);
}
inline void error(std::string_view message, std::string_view trace_id = {}) {
  write(Level::error, message, trace_id);
}

}  // namespace starflow::log
