#include "pipeline/records/first_retraction.hpp"

#include <thread>

#include "model/json.hpp"

namespace starflow {
namespace {

constexpr std::string_view kRetractionsMark = "retractions";

}  // namespace

bool has_had_retractions(const Env& env) {
  LastLook* look = env.last_look;
  if (look != nullptr && look->found_one) return true;
  const auto began = std::chrono::steady_clock::now();
  const bool has_had = get_one(env.store, Table::marks, std::string(kRetractionsMark)).has_value();
  if (look != nullptr && has_had) look->found_one = true;
  if (look != nullptr && !has_had) look->found_none_at = began;
  return has_had;
}

bool had_retractions_at_last_look(const Env& env, std::chrono::milliseconds margin) {
  const LastLook* look = env.last_look;
  if (look == nullptr ||
      std::chrono::steady_clock::now() + margin >= look->found_none_at.load() + LastLook::kHolds)
    return has_had_retractions(env);
  return look->found_one;
}

void note_first_retraction(const Env& env) {
  const Record mark{.id = std::string(kRetractionsMark), .body = {{"at", env.clock.now()}}};
  const bool is_first = put_records(env.store, Table::marks, {mark}).front().stored();
  if (env.last_look == nullptr) return;
  const auto earlier = is_first ? std::nullopt : get_one(env.store, Table::marks, mark.id);
  const std::chrono::milliseconds age(earlier ? std::abs(env.clock.now() - integer_at(earlier->body, "at"))
                                              : 0);
  // The mark was stored some time after its own.
  if (age < 2 * LastLook::kHolds) std::this_thread::sleep_for(LastLook::kHolds);
}

}  // namespace starflow
