#include "pipeline/records/mark.hpp"

#include "model/fields.hpp"
#include "model/hash.hpp"

namespace starflow {
namespace {

constexpr auto kMarkFields = [](auto& field, auto& mark) {
  field("document", mark.document_id);
  field("hash", mark.first_hash);
  field("life", mark.life);
  field("list", mark.list);
  field("at", mark.deleted_at);
  field("deleted_rev", mark.deleted_rev);
  field("earlier_hash", mark.earlier_hash);
  field("earlier_life", mark.earlier_life);
};

std::string mark_id(const std::string& document_id) {
  return document_id.empty() ? "" : "first-" + hash_parts({document_id}, 32);
}

}  // namespace

Record DocumentMark::to_record() const {
  return {mark_id(document_id), rev, write_fields(*this, kMarkFields)};
}

DocumentMark DocumentMark::from_record(Record record) {
  return read_fields(record.body, DocumentMark{.rev = std::move(record.rev)}, kMarkFields);
}

std::vector<DocumentMark> load_marks(const Env& env, const std::vector<std::string>& document_ids) {
  auto records = get_records(env.store, Table::marks, map_to(document_ids, mark_id));
  std::vector<DocumentMark> marks(records.size());
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if (auto& record = records[i]) marks[i] = DocumentMark::from_record(std::move(*record));
    marks[i].document_id = document_ids[i];
  }
  return marks;
}

}  // namespace starflow
