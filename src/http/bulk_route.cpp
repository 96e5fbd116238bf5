#include <fmt/core.h>

#include "formats/reader.hpp"
#include "http/routes.hpp"
#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "pipeline/ingest/intake.hpp"
#include "pipeline/ingest/intents.hpp"
#include "ports/records.hpp"

namespace starflow::http {
namespace {

constexpr std::size_t kBulkBatch = 2000;
constexpr std::size_t kMostListedErrors = 1000;
// The body chooses the names.
constexpr std::size_t kMostListedDtypes = 500;

class Bulk {
 public:
  Bulk(const Env& env, const Call& call)
      : env_(env),
        key_name_(call.bearer.name),
        is_dry_(call.flag("dry_run")),
        gives_details_(call.flag("details") || is_dry_) {}

  void add(InputItem input) {
    const Place place{total_++, input.line};
    try {
      if (!input.document) throw Invalid(input.error);
      Message source = local_source(kIngestKey, *input.document, std::move(input.bytes));
      items_.push_back(make_item(std::move(*input.document), source, env_.settings, env_.clock.now()));
      items_.back().key_name = key_name_;
      places_.push_back(place);
      bytes_ += footprint(items_.back().document);
      if (gives_details_) count_dtype(dtype_of(items_.back().document));
    } catch (const Invalid& error) {
      fail(place, error.what());
    }
    if (items_.size() >= kBulkBatch || bytes_ >= kIngestBytes) flush();
  }

  Document finish() {
    flush();
    std::ranges::sort(errors_, {},
                      [](const json::value& error) { return integer_at(error.get_object(), "index"); });
    Document result{{"total", total_},
                    {"succeeded", total_ - failed_},
                    {"failed", failed_},
                    {"errors", std::move(errors_)},
                    {"dead_letters", dead_letters_}};
    if (fates_.contains(Fate::retracted)) result["retracted"] = fates_.at(Fate::retracted);
    if (!gives_details_) return result;
    result["found"] = Document(dtypes_.begin(), dtypes_.end());
    Document& outcomes = result["outcomes"].emplace_object();
    for (const auto& [fate, count] : fates_) outcomes[fate_name(fate)] = count;
    return result;
  }

 private:
  struct Place {
    std::size_t index = 0;
    std::size_t line = 0;
  };

  void flush() {
    if (!is_dry_) store_items();
    items_.clear();
    places_.clear();
    bytes_ = 0;
  }

  void store_items() {
    const StageTimer timer(env_, stage::kIngest);
    const auto outcomes = submit(env_, items_);
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      ++fates_[outcomes[i].fate];
      if (outcomes[i].rejected()) ++dead_letters_;
      if (outcomes[i].fate == Fate::refused) fail(places_[i], outcomes[i].message);
    }
  }

  void count_dtype(std::string_view dtype) {
    ++dtypes_[std::string(dtypes_.size() < kMostListedDtypes || dtypes_.contains(dtype) ? dtype
                                                                                        : "(other types)")];
  }

  void fail(const Place& place, std::string_view message) {
    if (++failed_ > kMostListedErrors) return;
    errors_.emplace_back(Document{{"index", place.index}, {"msg", as_utf8(message)}});
    if (gives_details_) errors_.back().get_object()["line"] = place.line;
  }

  const Env& env_;
  const std::string key_name_;
  const bool is_dry_;
  /// Only on request, since StarIntel's clients know the answer without them.
  const bool gives_details_;
  std::vector<Item> items_;
  std::vector<Place> places_;
  std::size_t bytes_ = 0;
  std::size_t total_ = 0;
  std::size_t failed_ = 0;
  std::size_t dead_letters_ = 0;
  std::map<Fate, std::size_t> fates_;
  Counts dtypes_;
  json::array errors_;
};

bool starts_array(std::string_view body) {
  body = without_bom(body);
  const auto start = body.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && body[start] == '[';
}

// As opposed to sound JSON that is no document.
bool is_syntax_error(const InputItem& input, const SizeLimits& limits) {
  if (input.document || input.bytes.size() > limits.max_document_bytes) return false;
  try {
    parse_json(input.bytes);
    return false;
  } catch (const Malformed&) {
    return true;
  } catch (const Invalid&) {
    return false;
  }
}

HttpResponse post_bulk(const Services& services, Call& call) {
  require_ready(services.env);
  Bulk bulk(services.env, call);
  DocumentReader reader(read_from(call.request.body), services.env.settings.limits);
  std::optional<InputItem> input = reader.next();
  std::optional<InputItem> next = input && !input->document ? reader.next() : std::nullopt;
  // A body that is one fault and nothing else is a bad request, not a list with a bad item.
  if (input && !input->document && !next) throw Invalid(input->error);
  const bool is_array = starts_array(call.request.body);
  for (; input; input = next ? std::exchange(next, {}) : reader.next()) {
    // Lines stand alone, but nobody knows how many items a broken array was meant to have.
    if (is_array && is_syntax_error(*input, services.env.settings.limits))
      throw Malformed(fmt::format("line {}: {}", input->line, input->error));
    bulk.add(std::move(*input));
  }
  return json_response(bulk.finish());
}

}  // namespace

void add_bulk_route(std::vector<Route>& routes) {
  routes.push_back({"POST",
                    "/documents/bulk",
                    "Ingest an array of documents, or JSON Lines",
                    {"details", "dry_run"},
                    "[Document]",
                    "BulkResult",
                    post_bulk});
}

}  // namespace starflow::http
