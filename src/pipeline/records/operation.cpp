#include "pipeline/records/operation.hpp"

#include "model/fields.hpp"
#include "model/hash.hpp"

namespace starflow {
namespace {

constexpr auto kOperationFields = [](auto& field, auto& asked) {
  field("kind", asked.kind);
  field("list", asked.list);
  field("at", asked.asked);
  field("began", asked.began);
  field("key", asked.key_name);
  field("details", asked.details);
};

}  // namespace

Operation Operation::asked_now(const Env& env, std::string_view kind, std::string key_name,
                               Document details) {
  const Millis now = env.clock.now();
  return {hash_parts({new_ulid(now)}, 12),
          {},
          std::string(kind),
          std::string(operation::kWorking),
          now,
          now,
          std::move(key_name),
          std::move(details)};
}

Record Operation::to_record() const { return {id, rev, write_fields(*this, kOperationFields)}; }

Operation Operation::from_record(Record record) {
  return read_fields(record.body, Operation{std::move(record.id), std::move(record.rev)}, kOperationFields);
}

std::optional<Operation> load_operation(const Env& env, const std::string& id) {
  auto record = get_one(env.store, Table::operations, id);
  return record ? std::optional(Operation::from_record(std::move(*record))) : std::nullopt;
}

bool is_still_wanted(const Env& env, const Operation& asked) {
  const auto stored = load_operation(env, asked.id);
  return stored && stored->kind == asked.kind && stored->list == operation::kWorking;
}

void change_operation(const Env& env, const std::string& id, const std::function<bool(Operation&)>& change) {
  modify(env.store, Table::operations, {id}, [&](Document& body) {
    Operation changed = Operation::from_record({id, {}, body});
    return change(changed) && (body = changed.to_record().body, true);
  });
}

bool InForce::has(const std::string& retraction_id) {
  if (!known_.contains(retraction_id)) {
    const auto found = load_operation(env_, retraction_id);
    known_[retraction_id] = found && found->kind == operation::kRetract;
  }
  return known_.at(retraction_id);
}

bool InForce::has_any(const Marking& marking) {
  return std::ranges::any_of(marking, [this](const std::string& id) { return has(id); });
}

}  // namespace starflow
