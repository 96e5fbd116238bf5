#include "gates/reply_shelf.hpp"

#include "model/envelope.hpp"
#include "model/json.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

constexpr std::string_view kReplyMarks = "replies";
constexpr std::size_t kMostHeldReplyBytes = std::size_t{32} << 20U;

std::string reply_id(const std::string& name) { return "reply-" + name; }

}  // namespace

std::optional<Document> ReplyShelf::find(const std::string& name, Millis oldest) const {
  Document kept;
  if (const auto held = held_.find(name); held != held_.end()) kept = held->second;
  if (auto record = store_ == nullptr ? std::nullopt : get_one(*store_, Table::marks, reply_id(name)))
    kept = std::move(record->body);
  const Millis age = clock_.now() - integer_at(kept, "kept");
  if (kept.empty() || std::abs(age) >= oldest) return std::nullopt;
  return std::move(kept.at("reply").as_object());
}

void ReplyShelf::keep(const std::string& name, Document reply, Millis lasts) {
  const Millis now = clock_.now();
  Record record{.id = reply_id(name), .body = {{"list", kReplyMarks}, {"at", now + lasts}, {"kept", now}}};
  record.body["reply"] = std::move(reply);
  if (store_ == nullptr) {
    remove(name);
    if (held_bytes_ > kMostHeldReplyBytes) held_.clear(), held_bytes_ = 0;
    held_bytes_ += footprint(record.body);
    held_[name] = std::move(record.body);
    return;
  }
  // If another writer gets between, its reply is as good.
  if (const auto earlier = get_one(*store_, Table::marks, record.id)) record.rev = earlier->rev;
  const Write write{record.id, record.rev, &record.body};
  store_->put(Table::marks, std::span(&write, 1));
}

void ReplyShelf::remove(const std::string& name) {
  if (store_ != nullptr) remove_one(*store_, Table::marks, reply_id(name));
  if (const auto held = held_.extract(name)) held_bytes_ -= footprint(held.mapped());
}

void expire_replies(Store& store, Millis now, const std::function<bool()>& interrupted) {
  for_each_page(store, {.table = Table::marks, .list = std::string(kReplyMarks), .until = now},
                [&](const std::vector<Record>& replies) {
                  remove_records(store, Table::marks, replies);
                  return !interrupted();
                });
}

}  // namespace starflow
