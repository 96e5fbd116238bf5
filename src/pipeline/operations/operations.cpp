#include "pipeline/operations/operations.hpp"

#include <fmt/core.h>

#include "model/error.hpp"
#include "pipeline/operations/change_report.hpp"
#include "pipeline/operations/erasure.hpp"
#include "pipeline/operations/rerun.hpp"
#include "pipeline/operations/retraction.hpp"
#include "pipeline/operations/tagging.hpp"

namespace starflow {
namespace {

constexpr Millis kDraftLasts = 86'400'000;

void go_on_with(const Env& env, const Operation& asked) {
  if (asked.kind == operation::kRetract) carry_out_retraction(env, asked);
  if (asked.kind == operation::kRestore) carry_out_restore(env, asked);
  if (asked.kind == operation::kRerun) carry_out_rerun(env, asked);
  if (asked.kind == operation::kTag) carry_out_tagging(env, asked);
  if (asked.kind == operation::kErase) carry_out_erasure(env, asked);
  if (asked.kind == operation::kReport) carry_out_report(env, asked);
}

void go_through(const Env& env, std::string_view list, Millis until) {
  std::string fault;
  for_each_record(
      env.store, {.table = Table::operations, .list = std::string(list)}, [&](const Record& record) {
        const Operation asked = Operation::from_record(record);
        try {
          if (asked.began <= until && (list == operation::kWaiting || is_still_wanted(env, asked)))
            go_on_with(env, asked);
        } catch (const Invalid& error) {
          fault =
              fmt::format("the operation {} ({}) cannot be finished: {}", asked.id, asked.kind, error.what());
        }
      });
  if (!fault.empty()) throw Invalid(fault);
}

}  // namespace

void finish_operations(const Env& env, Millis until) {
  for_each_record(
      env.store,
      {.table = Table::operations, .list = std::string(operation::kDrafts), .until = until - kDraftLasts},
      [&](const Record& draft) { drop_operation(env, draft.id); });
  go_through(env, operation::kWorking, until);
  settle_noted_moves(env, until);
}

void attend_to_waiting_operations(const Env& env) { go_through(env, operation::kWaiting, INT64_MAX); }

}  // namespace starflow
