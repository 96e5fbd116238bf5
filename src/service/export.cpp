#include "service/export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

std::vector<ExportPass> jsonl_passes(const ExportRequest& request) {
  return {{request.filter, [](const Document& document, std::string& out) {
             append_json(out, document);
             out += '\n';
           }}};
}

struct ExportFormat {
  std::string_view name;
  std::string_view media_type;
  std::vector<ExportPass> (*passes)(const ExportRequest&);
  /// If it is not the name.
  std::string_view extension;
};

constexpr auto kExportFormats = std::to_array<ExportFormat>({
    {"jsonl", "application/x-ndjson", jsonl_passes},
    {"csv", "text/csv; charset=utf-8", csv_passes},
    {"graphml", "application/graphml+xml", graphml_passes},
    {"dot", "text/vnd.graphviz; charset=utf-8", dot_passes},
    {"list", "text/plain; charset=utf-8", list_passes, "txt"},
    {"stix", "application/stix+json; version=2.1", stix_passes, "stix.json"},
    {"misp", "application/json", misp_passes, "misp.json"},
});

}  // namespace

Export::Export(const Env& env, const ExportRequest& request, std::optional<Millis> since,
               std::string_view format)
    : env_(env), since_(since) {
  const auto* found =
      std::ranges::find(kExportFormats, format.empty() ? "jsonl" : format, &ExportFormat::name);
  if (found == kExportFormats.end()) {
    throw Invalid(fmt::format("\"{}\" is not a format; there are {}", printable(format),
                              join(map_to(kExportFormats, &ExportFormat::name))));
  }
  if (!request.columns.empty() && format != "csv")
    throw Invalid("columns can be chosen only in the format csv");
  if (request.defang && format != "list") throw Invalid("only the format list can be defanged");
  // A fault in it must show before anything is written.
  if (request.filter.query) search::parse_query(*request.filter.query);
  media_type_ = found->media_type;
  extension_ = found->extension.empty() ? found->name : found->extension;
  passes_ = found->passes(request);
}

bool Export::next(const Graph& graph, std::string& out) {
  const ExportPass& pass = passes_.at(pass_);
  paging_.since = pass.of_any_date ? std::nullopt : since_;
  Listing page = find_documents(env_, graph, pass.filter, paging_);
  if (paging_.after.empty()) out += pass.opening;
  if (paging_.after.empty()) seen_ = paging_.since ? std::make_unique<TemporarySet>() : nullptr;
  for (const auto& document : page.items) {
    if (!seen_ || seen_->insert(string_at(document.get_object(), "_id")))
      pass.visit(document.get_object(), out);
  }
  paging_.after = std::move(page.next);
  if (!paging_.after.empty()) return true;
  if (pass.finish) pass.finish(out);
  return ++pass_ < passes_.size();
}

}  // namespace starflow
