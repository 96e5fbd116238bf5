#include "pipeline/records/dead_letter.hpp"

namespace starflow {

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
    if (results[i].stored() || !letters[i].is_work()) continue;
    // A replayed step has failed again. The new revision keeps the replay from removing this letter.
    const auto stored = get_one(env.store, Table::dead_letters, records[i].id);
    records[i].rev = stored ? stored->rev : "";
    if (!put_records(env.store, Table::dead_letters, {records[i]}).front().stored())
      put_records(env.store, Table::dead_letters, {{.id = records[i].id, .body = records[i].body}});
  }
}

}  // namespace starflow
