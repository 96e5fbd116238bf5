#include "service/keyed_targets.hpp"

#include <fmt/core.h>

#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "pipeline/ingest/intents.hpp"

namespace starflow {
namespace {

Document target_for(Document request, std::string_view other_key, Millis now) {
  for (const std::string_view name : {"actor", "target", "dataset"}) {
    if (text(request, name).empty()) throw Invalid(fmt::format("{} is required, as a string", name));
  }
  const std::string key(text(request, "idempotency_key").empty() ? other_key
                                                                 : text(request, "idempotency_key"));
  const bool is_whole = is_target(request);
  if (key.empty() && !(is_whole && (request.contains("_id") || is_camel_case(request))))
    throw Invalid("idempotency_key is required, as a string");
  request.stable_erase("idempotency_key");
  if (!key.empty()) request["_id"] = "target:" + hash_parts({"idempotency", key}, 32);
  if (!key.empty() && is_camel_case(request)) request["id"] = std::string(id_of(request));
  if (is_whole) return request;
  request["dtype"] = "target";
  for (const auto& usual : Document{{"delay", 1}, {"recurring", false}, {"options", json::array()}})
    request.emplace(usual.key(), usual.value());
  fill_envelope(request, now);
  return request;
}

// An actor may have updated the stored one since.
bool asks_the_same(const Document& stored, const Document& target) {
  return dataset_of(stored) == dataset_of(target) &&
         std::ranges::all_of(
             std::array{"actor", "target", "delay", "recurring", "options", "scope"}, [&](const char* name) {
               const auto* one = field(stored, name);
               const auto* other = field(target, name);
               return one == nullptr || other == nullptr ? one == other : same_value(*one, *other);
             });
}

}  // namespace

KeyedTarget submit_keyed_target(const Env& env, Document request, std::string_view other_key) {
  Document target = target_for(std::move(request), other_key, env.clock.now());
  Message source = document_message(kRouteKey, actor_of(target), to_json(target));
  std::vector<Item> items;
  Item& item = items.emplace_back(make_item(std::move(target), source, env.settings, env.clock.now()));
  item.mode = Mode::ensure;
  KeyedTarget keyed{std::string(id_of(item.document))};
  auto stored = fetch_document(env.store, keyed.id);
  if (!stored) {
    const Outcome outcome = submit(env, items).front();
    if (outcome.rejected()) throw Invalid(outcome.message);
    if (outcome.fate != Fate::duplicate) return keyed;
    stored = outcome.document(item);
  }
  keyed.status =
      asks_the_same(*stored, item.document) ? KeyedTarget::Status::duplicate : KeyedTarget::Status::conflict;
  return keyed;
}

}  // namespace starflow
