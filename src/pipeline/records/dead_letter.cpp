#include "pipeline/records/dead_letter.hpp"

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
  out("cut", cut);
  const bool is_text = is_utf8(source.body);
  out.body[is_text ? "body" : "body_base64"] = is_text ? source.body : to_base64(source.body);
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
                 .message_id = read("message_id"),
                 .lineage_header = read("lineage_header")},
      .cut = flag_at(body, "cut"),
      .actor = read("actor"),
      .trace_id = read("trace_id"),
      .step = read("step")};
}

void store_dead_letters(const Env& env, std::vector<DeadLetter> letters) {
  std::vector<Record> records;
  records.reserve(letters.size());
  for (auto& letter : letters) {
    std::string id = letter.id();
    if (letter.source.body.size() > env.settings.limits.max_request_bytes) {
      letter.source.body.resize(env.settings.limits.max_request_bytes);
      letter.cut = true;
    }
    records.push_back({.id = std::move(id), .body = letter.to_json()});
    records.back().body["at"] = env.clock.now();
    env.monitor.dead_letter(letter.reason);
  }
  const auto results = put_records(env.store, Table::dead_letters, records);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const bool is_work = !letters[i].step.empty() || letters[i].source.exchange.empty();
    if (results[i].stored() || !is_work) continue;
    // A replayed step has failed again. The new revision keeps the replay from removing this letter.
    const auto stored = get_one(env.store, Table::dead_letters, records[i].id);
    records[i].rev = stored ? stored->rev : "";
    if (!put_records(env.store, Table::dead_letters, {records[i]}).front().stored())
      put_records(env.store, Table::dead_letters, {{.id = records[i].id, .body = records[i].body}});
  }
}

}  // namespace starflow
