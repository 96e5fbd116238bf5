#include "pipeline/dead_letter.hpp"

#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "pipeline/records.hpp"

namespace starflow {

std::string DeadLetter::id() const {
  if (!identity.empty()) return hash_parts({reason, identity}, 20);
  return hash_parts({reason, source.key, source.message_id, source.body}, 20);
}

Document DeadLetter::to_json() const {
  Document body{{"reason", reason},
                {"message", printable(message, 2000)},
                {"exchange", as_utf8(source.exchange)},
                {"routing_key", as_utf8(source.key)}};
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) body[key] = as_utf8(value);
  };
  add("actor", actor);
  add("trace_id", trace_id);
  add("step", step);
  add("message_id", source.message_id);
  add("lineage_header", source.lineage_header);
  if (cut) body["cut"] = true;
  if (is_utf8(source.body)) {
    body["body"] = source.body;
  } else {
    body["body_base64"] = to_base64(source.body);
  }
  return body;
}

DeadLetter DeadLetter::from_json(const Document& body) {
  const auto read = [&](std::string_view key) { return std::string(string_at(body, key)); };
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

void bury(const Env& env, std::vector<DeadLetter> letters) {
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
    const auto replace = [&](Document& body) { return body = records[i].body, true; };
    if (!modify(env.store, Table::dead_letters, records[i].id, replace))
      put_records(env.store, Table::dead_letters, {records[i]});
  }
}

}  // namespace starflow
