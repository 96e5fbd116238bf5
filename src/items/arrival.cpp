#include "items/arrival.hpp"

#include <fmt/core.h>

#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

Mode mode_of(const Message& source, const Document& document) {
  const bool notice = is_under(source.key, kNewKey) && !is_under(source.key, kRouteKey);
  if (source.exchange == kEventsExchange || (!notice && dtype_of(document) == "actorevent"))
    return Mode::event;
  if (is_under(source.key, kUpdatedKey)) return Mode::patch;
  return notice ? Mode::notice : Mode::insert;
}

// The router's key says what a legacy target leaves out.
void complete_routed(Document& target, std::string_view key) {
  target.emplace("dtype", "target");
  if (!is_target(target)) throw Invalid(fmt::format("dtype must be \"target\" under {}", kRouteKey));
  if (key.size() > kRouteKey.size() && actor_of(target).empty())
    target["actor"] = key.substr(kRouteKey.size() + 1);
}

}  // namespace

Document parse_body(std::string_view body, const SizeLimits& limits) {
  if (body.size() > limits.max_document_bytes) {
    throw TooLarge(
        fmt::format("larger than the limit of {} bytes (max_document_bytes)", limits.max_document_bytes));
  }
  return parse_object(without_bom(body), limits.max_nesting);
}

Message local_source(std::string_view stem, const Document& document, std::string bytes) {
  return document_message(stem, is_name(dtype_of(document)) ? dtype_of(document) : "unknown",
                          std::move(bytes));
}

void check_schema(const Document& document, const Settings& settings) {
  if (!settings.schema || !is_versioned(document)) return;
  if (const auto violation = settings.schema(document)) throw Invalid("breaks the schema at " + *violation);
}

Item make_item(Document document, Message& source, const Settings& settings, Millis now) {
  const Mode mode = mode_of(source, document);
  Item item{.mode = mode, .document = std::move(document), .routed = is_under(source.key, kRouteKey)};
  Document& body = item.document;
  if (item.mode == Mode::event) {
    complete_event(body, now);
    item.source = std::move(source);
    return item;
  }
  if (item.routed) complete_routed(body, source.key);
  check_envelope(body);
  if (item.mode == Mode::patch && !body.contains("_id")) throw Invalid("an update needs an _id");
  // A patch is checked once it is merged.
  if (item.mode == Mode::insert && is_target(body)) check_target(body);
  if (item.mode == Mode::insert && !item.routed) check_schema(body, settings);
  if (!body.contains("_id")) body["_id"] = id_for_arrival(body, source.message_id, now);

  const auto header = work_header_of(source);
  const Document& sent = header ? header->lineage : lineage_in(body);
  if (!sent.empty()) item.lineage = std::make_shared<Lineage>(arrival_lineage(body, sent, settings.bounds));
  if (header) {
    item.sender = Sender::worker;
    item.addressee = header->addressee;
    item.anchor = header->anchor;
    if (header->keyed && item.mode == Mode::insert) item.mode = Mode::keyed;
  }
  item.source = std::move(source);
  return item;
}

}  // namespace starflow
