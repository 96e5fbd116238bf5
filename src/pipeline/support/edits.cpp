#include "pipeline/support/edits.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow {

void HistoryWriter::add(const std::string& document_id, std::vector<Record> records) {
  if (!records.empty()) due_[document_id] = std::move(records);
}

void HistoryWriter::write() {
  std::vector<Record> all;
  for (auto& [id, records] : std::exchange(due_, {})) {
    withdraw(id);
    tried_[id] = map_to(records, &Record::id);
    std::ranges::move(records, std::back_inserter(all));
  }
  put_records(env_.store, Table::history, all);
}

void HistoryWriter::withdraw(const std::string& document_id) {
  if (const auto tried = tried_.extract(document_id)) {
    for (const std::string& id : tried.mapped()) remove_one(env_.store, Table::history, id);
  }
}

std::int64_t edit_documents(const Env& env, std::vector<std::string> ids, Revision author,
                            const std::function<void(Document&)>& edit, std::vector<std::string>& faults) {
  HistoryWriter history(env);
  std::int64_t changed = 0;
  const auto refuse = [&](const std::string& id, std::string_view why) {
    history.withdraw(id);
    faults.push_back(fmt::format("{}: {}", printable(id), why));
  };
  const auto try_page = [&](std::vector<Record>& records) {
    std::vector<Write> writes;
    for (Record& record : records) {
      const Document before = record.body;
      try {
        edit(record.body);
        check_limits(record.body, env.settings.limits);
      } catch (const Invalid& error) {
        refuse(record.id, error.what());
        continue;
      }
      author.document_id = record.id;
      author.at = env.clock.now();
      author.changes = changes_between(before, record.body);
      if (author.changes.empty()) continue;
      history.add(record.id, {author.to_record(record.rev)});
      writes.push_back({record.id, record.rev, &record.body});
    }
    if (writes.empty()) return;
    history.write();
    for (auto write = writes.begin(); const Written& result : env.store.put(Table::documents, writes)) {
      const std::string id(write++->id);
      if (result.stored()) ++changed;
      if (result.status == Written::Status::conflict) ids.push_back(id);
      if (result.status == Written::Status::refused) refuse(id, result.message);
    }
  };
  for (int round = 0; !ids.empty(); ++round) {
    if (round == kMostRounds) throw_contended("a document");
    env.store.transaction(
        [&] { for_each_stored(env.store, Table::documents, std::exchange(ids, {}), try_page); });
  }
  return changed;
}

}  // namespace starflow
