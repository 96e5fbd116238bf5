#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/document_filter.hpp"
#include "starflow/document.hpp"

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

}  // namespace starflow
