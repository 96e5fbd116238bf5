#include <fmt/core.h>

#include "formats/reader.hpp"
#include "graph/documents.hpp"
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

// The path says what the body leaves out, and may not say otherwise. Returns whether it added the member.
bool take_from_path(Document& document, std::string_view key, std::string_view value) {
  const auto [member, added] = document.emplace(key, value);
  if (added || string_at(document, key) == value) return added;
  throw Invalid(fmt::format("the body's {} is {}, and the path's is \"{}\"", key,
                            printable(to_json(member->value())), printable(value)));
}

bool is_header_text(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte >= 0x20 && byte < 0x7f; });
}

HttpResponse accepted(const Item& item, const Outcome& outcome) {
  if (outcome.fate == Fate::refused)
    return http_error(422, "invalid",
                      fmt::format("{} (kept as the dead letter {})", outcome.message, outcome.letter_id));
  // A post is answered with what was sent, and a patch with what it made.
  const bool as_stored =
      outcome.fate != Fate::retracted && (item.mode == Mode::patch || outcome.fate != Fate::duplicate);
  HttpResponse response{.body = as_stored ? to_json_with_rev(outcome.document(item), outcome.rev)
                                          : to_json(item.document)};
  response.headers.emplace_back("Starflow-Outcome", fate_name(outcome.fate));
  if (!outcome.retraction.empty()) response.headers.emplace_back("Starflow-Retraction", outcome.retraction);
  if (!outcome.letter_id.empty()) response.headers.emplace_back("Starflow-Dead-Letter", outcome.letter_id);
  if (!outcome.trace_id.empty() && is_header_text(outcome.trace_id))
    response.headers.emplace_back("Starflow-Trace", outcome.trace_id);
  return response;
}

void submit_one(const Services& services, const Call& call, Document document, Message source,
                const Respond& respond) {
  Item item = make_item(std::move(document), source, services.env.settings, services.env.clock.now());
  item.key_name = call.bearer.name;
  const bool taken = services.submitter.try_submit(
      std::move(item), [respond](const Item& sent, const Outcome* outcome, std::string_view outage) {
        respond(outcome != nullptr ? accepted(sent, *outcome) : http_error(503, "unavailable", outage));
      });
  if (!taken) respond(http_error(503, "overloaded", "too many documents are waiting to be stored"));
}

void post_document(const Services& services, Call& call, const Respond& respond) {
  Document document = parse_body(call.request.body, services.env.settings.limits);
  // A dead letter is replayed from its bytes, so they must say all.
  if (!call.name.empty() && take_from_path(document, "dtype", call.name))
    call.request.body = to_json(document);
  Message source = local_source(kIngestKey, document, std::move(call.request.body));
  submit_one(services, call, std::move(document), std::move(source), respond);
}

void post_target(const Services& services, Call& call, const Respond& respond) {
  check_name("actor", call.name);
  Document target = parse_body(call.request.body, services.env.settings.limits);
  target["dtype"] = "target";
  target["actor"] = call.name;
  if (object_at(target, "data").contains("actor")) target["data"].get_object()["actor"] = call.name;
  Message source = document_message(kRouteKey, call.name, to_json(target));
  submit_one(services, call, std::move(target), std::move(source), respond);
}

void patch_document(const Services& services, Call& call, const Respond& respond) {
  const Env& env = services.env;
  Document patch = parse_body(call.request.body, env.settings.limits);
  take_from_path(patch, "_id", call.name);
  if (!patch.contains("dtype")) patch["dtype"] = dtype_of(get_document(env, call.name));
  Message source = local_source(kUpdatedKey, patch, to_json(patch));
  submit_one(services, call, std::move(patch), std::move(source), respond);
}

class Bulk {
 public:
  Bulk(const Env& env, std::string key_name) : env_(env), key_name_(std::move(key_name)) {}

  void add(InputItem input) {
    try {
      if (!input.document) throw Invalid(input.error);
      Message source = local_source(kIngestKey, *input.document, std::move(input.bytes));
      items_.push_back(make_item(std::move(*input.document), source, env_.settings, env_.clock.now()));
      items_.back().key_name = key_name_;
      indexes_.push_back(total_);
      bytes_ += footprint(items_.back().document);
    } catch (const Invalid& error) {
      fail(total_, error.what());
    }
    ++total_;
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
    if (retracted_ > 0) result["retracted"] = retracted_;
    return result;
  }

 private:
  void flush() {
    const StageTimer timer(env_, stage::kIngest);
    const auto outcomes = submit(env_, items_);
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      if (outcomes[i].rejected()) ++dead_letters_;
      if (outcomes[i].fate == Fate::retracted) ++retracted_;
      if (outcomes[i].fate == Fate::refused) fail(indexes_[i], outcomes[i].message);
    }
    items_.clear();
    indexes_.clear();
    bytes_ = 0;
  }

  void fail(std::size_t index, std::string_view message) {
    if (++failed_ <= kMostListedErrors)
      errors_.emplace_back(Document{{"index", index}, {"msg", as_utf8(message)}});
  }

  const Env& env_;
  std::string key_name_;
  std::vector<Item> items_;
  std::vector<std::size_t> indexes_;
  std::size_t bytes_ = 0;
  std::size_t total_ = 0;
  std::size_t failed_ = 0;
  std::size_t dead_letters_ = 0;
  std::size_t retracted_ = 0;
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
  Bulk bulk(services.env, call.bearer.name);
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

void add_intake_routes(std::vector<Route>& routes) {
  routes.push_back({"POST",
                    "/new/document/{dtype}",
                    "Ingest one document",
                    {},
                    "Document",
                    "Document",
                    nullptr,
                    post_document});
  routes.push_back({"POST",
                    "/new/target/{actor}",
                    "Submit a target, without strict validation",
                    {},
                    "Target",
                    "Document",
                    nullptr,
                    post_target});
  routes.push_back({"POST",
                    "/documents/bulk",
                    "Ingest an array of documents, or JSON Lines",
                    {},
                    "[Document]",
                    "BulkResult",
                    post_bulk});
  routes.push_back({"PATCH",
                    "/document/{id}",
                    "Merge a patch into a document",
                    {},
                    "Patch",
                    "Document",
                    nullptr,
                    patch_document});
}

}  // namespace starflow::http
