#pragma once

#include <string>

#include "service/documents.hpp"

namespace starflow {

/// The documents that a filter passes, as a stream of text in bounded pieces.
class Export {
 public:
  /// Throws Invalid for an unknown format.
  Export(const Env& env, DocumentFilter filter, std::optional<Millis> since, std::string_view format);

  /// Appends the next piece, which may be empty. False if it is the last.
  bool next(std::string& out);

 private:
  const Env& env_;
  DocumentFilter filter_;
  Paging paging_;
};

}  // namespace starflow
