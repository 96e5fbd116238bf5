#pragma once

#include <string>
#include <vector>

#include "formats/export_pass.hpp"
#include "graph/search.hpp"
#include "sql/temporary_set.hpp"

namespace starflow {

/// The documents that a filter passes, as a stream of text in bounded pieces.
class Export {
 public:
  /// An empty format is JSON Lines. Throws Invalid for an unknown one, or a request that does not suit it.
  Export(const Env& env, const ExportRequest& request, std::optional<Millis> since, std::string_view format);

  std::string_view media_type() const { return media_type_; }
  std::string_view extension() const { return extension_; }

  /// Appends the next piece, which may be empty. False if it is the last.
  bool next(const Graph& graph, std::string& out);

 private:
  const Env& env_;
  std::string_view media_type_;
  std::string_view extension_;
  std::vector<ExportPass> passes_;
  std::size_t pass_ = 0;
  std::optional<Millis> since_;
  Paging paging_{.limit = 1000};
  /// With a `since`, a document that is updated during a pass is listed again.
  std::unique_ptr<TemporarySet> seen_;
};

}  // namespace starflow
