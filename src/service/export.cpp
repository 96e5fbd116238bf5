#include "service/export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

std::vector<ExportPass> jsonl_passes(const DocumentFilter& filter) {
  return {{filter, [](const Document& document, std::string& out) {
             append_json(out, document);
             out += '\n';
           }}};
}

struct ExportFormat {
  std::string_view name;
  std::string_view media_type;
  std::vector<ExportPass> (*passes)(const DocumentFilter&);
};

constexpr auto kExportFormats = std::to_array<ExportFormat>({
    {"jsonl", "application/x-ndjson", jsonl_passes},
    {"csv", "text/csv; charset=utf-8", csv_passes},
    {"graphml", "application/graphml+xml", graphml_passes},
    {"dot", "text/vnd.graphviz; charset=utf-8", dot_passes},
});

}  // namespace

Export::Export(const Env& env, const DocumentFilter& filter, std::optional<Millis> since,
               std::string_view format)
    : env_(env), paging_{.limit = 1000, .since = since} {
  const auto* found =
      std::ranges::find(kExportFormats, format.empty() ? "jsonl" : format, &ExportFormat::name);
  if (found == kExportFormats.end()) {
    throw Invalid(
        fmt::format("\"{}\" is not a format; there are jsonl, csv, graphml and dot", printable(format)));
  }
  media_type_ = found->media_type;
  extension_ = found->name;
  passes_ = found->passes(filter);
}

bool Export::next(std::string& out) {
  const ExportPass& pass = passes_.at(pass_);
  Listing page = list_documents(env_, pass.filter, paging_);
  if (paging_.after.empty()) out += pass.opening;
  if (paging_.after.empty() && paging_.since) seen_ = std::make_unique<TemporarySet>();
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
