#include <fmt/core.h>

#include "graph/documents.hpp"
#include "http/routes.hpp"
#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "pipeline/ingest/intents.hpp"

namespace starflow::http {
namespace {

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
