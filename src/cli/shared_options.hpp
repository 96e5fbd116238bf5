#pragma once

#include "app/app.hpp"
#include "cli/arguments.hpp"
#include "graph/listing.hpp"

namespace starflow::cli {

const std::vector<Option>& shared_options();

/// Also sets up the log. Throws UsageError.
Config config_from(const Arguments& arguments, ServerSettings server = ServerSettings::adopt);
/// The budgets that flags name, by their names in the config.
Document budget_flags(const Arguments& arguments);
/// Those flags that another command needs to reach the same store and actors, ready for a shell.
std::string flags_to_repeat(const Arguments& arguments);
std::string shell_word(std::string_view text);

inline const Option kSinceOption{
    "--since", "TIME", "Only what is this new: a date, an RFC 3339 time, Unix seconds, or an age such as 7d"};
inline const Option kLimitOption{"--limit", "N",
                                 "At most this many (default: 100 in a table, all with --json)"};
std::optional<Millis> since_from(const Arguments& arguments, const Env& env,
                                 std::string_view name = "--since");
/// Throws UsageError unless the option is absent or a whole number.
std::optional<std::int64_t> whole_from(const Arguments& arguments, std::string_view name);
std::optional<Millis> span_from(const Arguments& arguments, std::string_view name);

}  // namespace starflow::cli
