#include "pipeline/wire.hpp"

#include <fmt/core.h>

#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

std::string body_mark(const Message& message) {
  return fmt::format("sha256:{} {}", sha256_hex(message.body), message.key);
}

}  // namespace

bool is_under(std::string_view key, std::string_view stem) {
  return key.starts_with(stem) && (key.size() == stem.size() || key[stem.size()] == '.');
}

Message document_message(std::string_view stem, std::string_view dtype, std::string body) {
  return {.exchange = std::string(kDocumentsExchange),
          .key = fmt::format("{}.{}", stem, dtype),
          .body = std::move(body),
          .type = std::string(dtype)};
}

std::string target_key(std::string_view actor) { return fmt::format("actors.{}.new.target", actor); }

void mark_as_own(Message& message) { message.sent_header = body_mark(message); }

bool is_own(const Message& message) {
  return !message.sent_header.empty() && message.sent_header == body_mark(message);
}

void attach_rider(Message& message, const Rider& rider) {
  Document header{{"for", body_mark(message)}, {"lineage", rider.lineage}};
  if (rider.keyed) header["keyed"] = true;
  if (!rider.addressee.empty()) header["to"] = rider.addressee;
  if (!rider.anchor.empty()) header["anchor"] = rider.anchor;
  message.lineage_header = to_json(header);
}

std::optional<Rider> rider_of(const Message& message) {
  if (message.lineage_header.empty()) return std::nullopt;
  try {
    const Document header = parse_object(message.lineage_header);
    if (string_at(header, "for") != body_mark(message)) return std::nullopt;
    check_lineage(object_at(header, "lineage"));
    return Rider{.lineage = object_at(header, "lineage"),
                 .keyed = flag_at(header, "keyed"),
                 .addressee = std::string(string_at(header, "to")),
                 .anchor = std::string(string_at(header, "anchor"))};
  } catch (const Invalid& error) {
    throw Invalid(fmt::format("the header x-starflow-lineage is wrong: {}", error.what()));
  }
}

}  // namespace starflow
