#include "items/dead_letter.hpp"

#include "items/wire.hpp"
#include "model/fields.hpp"
#include "model/hash.hpp"
#include "model/text.hpp"

namespace starflow {

std::string DeadLetter::id() const {
  if (!identity.empty()) return hash_parts({reason, identity}, 20);
  return hash_parts({reason, source.key, source.message_id, source.body}, 20);
}

Document DeadLetter::to_json() const {
  FieldWriter out{{{"reason", reason},
                   {"message", printable(message, 2000)},
                   {"exchange", as_utf8(source.exchange)},
                   {"routing_key", as_utf8(source.key)}}};
  out("actor", as_utf8(actor));
  out("trace_id", as_utf8(trace_id));
  out("step", as_utf8(step));
  out("message_id", as_utf8(source.message_id));
  out("lineage_header", as_utf8(source.lineage_header));
  if (is_own(source)) out("sent_header", source.sent_header), out("type", source.type);
  out("cut", cut);
  // JSON takes six bytes for a control character.
  constexpr std::ptrdiff_t kMostControls = 1 << 20;
  const auto is_control = [](unsigned char byte) { return byte < ' ' && std::isspace(byte) == 0; };
  const bool as_text = is_utf8(source.body) && std::ranges::count_if(source.body, is_control) < kMostControls;
  out.body[as_text ? "body" : "body_base64"] = as_text ? source.body : to_base64(source.body);
  return std::move(out.body);
}

DeadLetter DeadLetter::from_json(const Document& body) {
  const auto read = [&](std::string_view key) { return text_at(body, key); };
  return {
      .reason = read("reason"),
      .message = read("message"),
      .source = {.exchange = read("exchange"),
                 .key = read("routing_key"),
                 .body = body.contains("body") ? read("body") : from_base64(read("body_base64")).value_or(""),
                 .type = read("type"),
                 .message_id = read("message_id"),
                 .sent_header = read("sent_header"),
                 .lineage_header = read("lineage_header")},
      .cut = flag_at(body, "cut"),
      .actor = read("actor"),
      .trace_id = read("trace_id"),
      .step = read("step")};
}

}  // namespace starflow
