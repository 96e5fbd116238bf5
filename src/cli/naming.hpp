// What the arguments of a command name. These throw UsageError if several things could be meant.
#pragma once

#include "app/app.hpp"
#include "cli/arguments.hpp"
#include "model/document_filter.hpp"
#include "model/error.hpp"

namespace starflow::cli {

inline const Option kValueDatasetOption{"--dataset", "NAME",
                                        "Where to look for a value that is in several datasets"};
inline const Option kDtypeOption{"--dtype", "TYPE", "Only these types: repeat it, or put commas between"};

/// By id or value. Throws NotFound.
std::string document_named(const App& app, const Arguments& arguments, const std::string& text);
/// The same, but a retracted one will do too.
std::string any_document_named(const App& app, const Arguments& arguments, const std::string& text);
/// The body that HTTP would send for these arguments: "--dry-run" as "dry_run", and "VALUE" as "values".
Document request_from(const Arguments& arguments, const std::vector<std::string_view>& texts,
                      const std::vector<std::string_view>& lists, const std::vector<std::string_view>& flags);
/// Throws NotFound.
std::string trace_named(const App& app, const Arguments& arguments, const std::string& text);
/// That of `--trace`, or empty. One that is unknown gets a warning.
std::string trace_filter_from(const App& app, const Arguments& arguments);

/// With lines to show below its message.
struct PointedError : UsageError {
  PointedError(const std::string& message, std::string lines)
      : UsageError(message), pointer(std::move(lines)) {}
  std::string pointer;
};
/// Throws PointedError.
void check_query(const Arguments& arguments, const std::string& query);

inline const Option kAnyEndOption{"--any-end", "",
                                  "Also the ends of relations that are not stored documents"};

}  // namespace starflow::cli
