#pragma once

#include <functional>
#include <string>
#include <vector>

#include "service/documents.hpp"

namespace starflow {

/// An export is some walks through the store, one after another, each of which may write.
struct ExportPass {
  DocumentFilter filter;
  std::function<void(const Document&, std::string& out)> visit;
  /// Called after the last document. May be empty.
  std::function<void(std::string& out)> finish;
  /// Written before the first.
  std::string_view opening;
};

std::vector<ExportPass> csv_passes(const DocumentFilter& filter);
std::vector<ExportPass> graphml_passes(const DocumentFilter& filter);
std::vector<ExportPass> dot_passes(const DocumentFilter& filter);

/// The documents that a filter passes, as a stream of text in bounded pieces.
class Export {
 public:
  /// An empty format is JSON Lines. Throws Invalid for an unknown one.
  Export(const Env& env, const DocumentFilter& filter, std::optional<Millis> since, std::string_view format);

  std::string_view media_type() const { return media_type_; }
  std::string_view extension() const { return extension_; }

  /// Appends the next piece, which may be empty. False if it is the last.
  bool next(std::string& out);

 private:
  const Env& env_;
  std::string_view media_type_;
  std::string_view extension_;
  std::vector<ExportPass> passes_;
  std::size_t pass_ = 0;
  Paging paging_;
};

}  // namespace starflow
