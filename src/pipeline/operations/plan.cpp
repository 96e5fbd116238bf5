#include "pipeline/operations/plan.hpp"

#include "model/fields.hpp"
#include "model/hash.hpp"

namespace starflow {
namespace {

void for_each_plan_page(const Env& env, const std::string& operation_id,
                        const std::function<void(std::vector<Record>&)>& visit) {
  for_each_page(env.store, {.table = Table::operations, .prefix = operation_id + '-', .limit = 10},
                [&](std::vector<Record>& pages) { return visit(pages), true; });
}

}  // namespace

void Plan::add(const Document& entry) { entries_.insert(to_json(entry)); }

void Plan::for_each_part(const EntryVisitor& visit) {
  entries_.for_each_part([&](const std::vector<std::string>& texts) {
    visit(map_to(texts, [](const std::string& text) { return parse_object(text); }));
  });
}

void Plan::store(const Env& env, const std::string& operation_id) {
  for_each_part([&](const std::vector<Document>& entries) {
    Document page{{"entries", json::array(entries.begin(), entries.end())}};
    const std::string id = operation_id + '-' + hash_parts({to_json(page)}, 20);
    put_records(env.store, Table::operations, {{.id = id, .body = std::move(page)}});
  });
}

void Plan::commit(const Env& env, Operation asked) {
  asked.list = operation::kDrafts;
  put_records(env.store, Table::operations, {asked.to_record()});
  store(env, asked.id);
  change_operation(env, asked.id, [&](Operation& draft) {
    draft.began = env.clock.now();
    return std::exchange(draft.list, operation::kWorking) == operation::kDrafts;
  });
}

void for_each_planned(const Env& env, const std::string& operation_id, const EntryVisitor& visit) {
  for_each_plan_page(env, operation_id, [&](const std::vector<Record>& pages) {
    for (const Record& page : pages)
      visit(
          map_to(array_at(page.body, "entries"), [](const json::value& entry) { return entry.as_object(); }));
  });
}

void weed_plan(const Env& env, const std::string& operation_id,
               const std::function<bool(const Document&)>& is_dropped) {
  for_each_plan_page(env, operation_id, [&](const std::vector<Record>& pages) {
    modify(env.store, Table::operations, map_to(pages, &Record::id), [&](Document& page) {
      json::array& entries = page.at("entries").as_array();
      const auto dropped = std::ranges::remove_if(
          entries, [&](const json::value& entry) { return is_dropped(entry.as_object()); });
      return entries.erase(dropped.begin(), dropped.end()), !dropped.empty();
    });
  });
}

void drop_operation(const Env& env, const std::string& id) {
  for_each_plan_page(env, id, [&](const std::vector<Record>& pages) {
    remove_records(env.store, Table::operations, pages);
  });
  remove_one(env.store, Table::operations, id);
}

std::vector<std::string> planned(const std::vector<Document>& entries, std::string_view key) {
  auto texts = map_to(entries, [&](const Document& entry) { return text_at(entry, key); });
  std::erase(texts, "");
  return texts;
}

}  // namespace starflow
