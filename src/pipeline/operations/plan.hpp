// What an operation is to act on, as any number of small JSON entries. Doing one twice is harmless.
#pragma once

#include "pipeline/records/operation.hpp"
#include "sql/temporary_set.hpp"

namespace starflow {

using EntryVisitor = std::function<void(const std::vector<Document>& entries)>;

/// Kept in a temporary file until it is stored.
class Plan {
 public:
  void add(const Document& entry);
  std::int64_t size() const { return entries_.size(); }
  void for_each_part(const EntryVisitor& visit);

  /// Adds it to the plan of a stored operation.
  void store(const Env& env, const std::string& operation_id);
  /// Stores both. From its last write on, the operation will be carried out.
  void commit(const Env& env, Operation asked);

 private:
  TemporarySet entries_;
};

void for_each_planned(const Env& env, const std::string& operation_id, const EntryVisitor& visit);
/// Removes the entries that `is_dropped` picks.
void weed_plan(const Env& env, const std::string& operation_id,
               const std::function<bool(const Document&)>& is_dropped);
/// With its plan.
void drop_operation(const Env& env, const std::string& id);

/// The texts that entries have under `key`.
std::vector<std::string> planned(const std::vector<Document>& entries, std::string_view key);

}  // namespace starflow
