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
  /// The export's `since` does not apply to it.
  bool of_any_date = false;
};

struct ExportRequest {
  DocumentFilter filter;
  /// For a CSV. With none it has all.
  std::vector<std::string> columns;
  /// For a list.
  bool defang = false;
  /// Gets what the user should know of the result.
  std::function<void(const std::string&)> remark = [](const std::string& /*remark*/) {};
};

std::vector<ExportPass> csv_passes(const ExportRequest& request);
std::vector<ExportPass> graphml_passes(const ExportRequest& request);
std::vector<ExportPass> dot_passes(const ExportRequest& request);
std::vector<ExportPass> list_passes(const ExportRequest& request);
std::vector<ExportPass> stix_passes(const ExportRequest& request);
std::vector<ExportPass> misp_passes(const ExportRequest& request);

}  // namespace starflow
