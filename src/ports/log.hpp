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
void write(Level level, std::string_view message);

inline void debug(std::string_view message) { write(Level::debug, message); }
inline void info(std::string_view message) { write(Level::info, message); }
inline void warning(std::string_view message) { write(Level::warning, message); }
inline void error(std::string_view message) { write(Level::error, message); }

}  // namespace starflow::log
