#include "service/export.hpp"

#include <fmt/core.h>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {

Export::Export(const Env& env, DocumentFilter filter, std::optional<Millis> since, std::string_view format)
    : env_(env), filter_(std::move(filter)), paging_{.limit = 1000, .since = since} {
  if (format != "jsonl")
    throw Invalid(fmt::format("\"{}\" is not a format; there is jsonl", printable(format)));
}

bool Export::next(std::string& out) {
  Listing page = list_documents(env_, filter_, paging_);
  for (const auto& document : page.items) {
    append_json(out, document);
    out += '\n';
  }
  paging_.after = std::move(page.next);
  return !paging_.after.empty();
}

}  // namespace starflow
