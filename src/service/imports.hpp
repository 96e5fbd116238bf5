// From values and files to stored indicators.
#pragma once

#include "formats/imports/import_file.hpp"
#include "items/item.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// A value that a user gives, as a root. Actors get it even if it is stored already.
Item item_for_value(const Indicator& indicator, std::string_view dataset, Millis now);

struct ImportRequest {
  ImportFile file;
  /// These three may be empty.
  std::string format;
  std::string column;
  std::string dataset;
  bool runs_actors = true;
  /// Even if the settings are not.
  bool passive = false;
  /// Of the API key that sent it.
  std::string key_name;
};

/// What a front adds to an import. Any of it may be left empty.
struct ImportHooks {
  /// Each indicator, once: its `id`, `dtype` and `value`, and what its relation would hold.
  std::function<void(Document)> previewed;
  std::function<void(std::size_t line, std::string_view why)> rejected;
  /// Does a write, and may wait out outages. It throws to end the import.
  std::function<void(const std::function<void()>& write)> write;
  /// After each write, with what became of its indicators.
  std::function<void(const Counts& fates)> counted;
};

/// Stores the file's `source`, its indicators and their relations, and opens the steps on them. Returns the
/// report. Throws Invalid for a file that cannot be read, or not to its end.
Document import_file(const Env& env, const ImportRequest& request, const ImportHooks& hooks);
/// The same report, with nothing stored.
Document preview_import(const ImportRequest& request, const ImportHooks& hooks);

}  // namespace starflow
