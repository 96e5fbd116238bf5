// For libFuzzer. STARFLOW_FUZZ names the parser; see scripts/fuzz.
#include <cstdlib>

#include "formats/imports/import_file.hpp"
#include "formats/reader.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/scope.hpp"
#include "search/entry.hpp"
#include "search/query.hpp"

namespace starflow {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

// Whatever is found can be stored, and reads back as itself.
void check_indicator(const Indicator& indicator) {
  require(is_utf8(to_json(indicator.to_document())));
  require(parse_indicator(indicator.key, indicator.type) == indicator);
}

class CheckedFindings final : public Findings {
 public:
  void found(const Indicator& indicator, const Document& details) override {
    check_indicator(indicator);
    require(is_utf8(to_json(details)));
  }
  void related(const Indicator& source, std::string_view predicate, const Indicator& target,
               const Document& details) override {
    require(source != target && is_utf8(predicate) && is_utf8(to_json(details)));
  }
  void skipped(std::string_view type) override { require(is_utf8(type)); }
  void rejected(std::size_t /*line*/, std::string_view why) override { require(is_utf8(why)); }
};

void try_value(std::string_view bytes) {
  if (const auto indicator = parse_indicator(bytes)) check_indicator(*indicator);
  subjects_in(bytes);
  Scope scope;
  scope.allow(bytes);
  require(Scope::from_json(scope.to_json()) == scope);
}

void try_parser(const std::string& parser, std::string_view bytes) {
  if (parser == "value") return try_value(bytes);
  if (parser == "query") return void(search::parse_query(bytes));
  if (parser == "documents") {
    for (DocumentReader reader(read_from(bytes), {}); const auto item = reader.next();) {
      if (item->document) require(!search::Entry(*item->document).terms.text().empty());
    }
    return;
  }
  CheckedFindings findings;
  ImportReader(ImportFile::of_bytes({}, bytes), parser,
               parser == "csv" && bytes.size() % 4 == 0 ? "value" : "")
      .read(findings);
}

}  // namespace
}  // namespace starflow

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const char* const parser = std::getenv("STARFLOW_FUZZ");  // NOLINT(concurrency-mt-unsafe)
  try {
    starflow::try_parser(parser == nullptr ? "text" : parser, {bytes, size});
  } catch (const starflow::Invalid&) {
    // A refusal is a right answer.
  }
  return 0;
}
