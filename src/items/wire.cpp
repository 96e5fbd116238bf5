#include "items/wire.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/hash.hpp"

namespace starflow {
namespace {

std::string signature(const Message& message) {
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

Message hand_off_message(std::string_view actor, const std::string& step_id, const Document& target,
                         const Lineage& lineage) {
  Document sent = lineage_in(target);
  for (const auto& member : lineage.to_json()) sent[member.key()] = member.value();
  Document body = for_starintel(target);
  set_lineage(body, std::move(sent));
  return {.exchange = std::string(kDocumentsExchange),
          .key = target_key(actor),
          .body = to_json(body),
          .type = "target",
          .message_id = step_id,
          .mandatory = true};
}

void sign_as_own(Message& message) { message.sent_header = signature(message); }

bool is_own(const Message& message) {
  return !message.sent_header.empty() && message.sent_header == signature(message);
}

void attach_work_header(Message& message, const WorkHeader& header) {
  FieldWriter out{{{"for", signature(message)}, {"lineage", header.lineage}}};
  out("keyed", header.keyed);
  out("to", header.addressee);
  out("anchor", header.anchor);
  out("life", header.life);
  message.lineage_header = to_json(out.body);
}

std::optional<WorkHeader> work_header_of(const Message& message) {
  if (message.lineage_header.empty()) return std::nullopt;
  try {
    const Document header = parse_object(message.lineage_header);
    if (string_at(header, "for") != signature(message)) return std::nullopt;
    check_lineage(object_at(header, "lineage"));
    return WorkHeader{object_at(header, "lineage"), flag_at(header, "keyed"), text_at(header, "to"),
                      text_at(header, "anchor"), text_at(header, "life")};
  } catch (const Invalid& error) {
    throw Invalid(fmt::format("the header x-starflow-lineage is wrong: {}", error.what()));
  }
}

}  // namespace starflow
