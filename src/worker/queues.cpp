#include "worker/queues.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "items/registry.hpp"
#include "items/wire.hpp"
#include "model/envelope.hpp"

namespace starflow {
namespace {

// No dtype can have this name, so only a wildcard matches it.
constexpr std::string_view kAnyDtype = "_all";
constexpr std::size_t kLeastPrefetch = 64;

std::set<std::string> dtypes_in(const std::vector<std::string>& patterns) {
  std::set<std::string> dtypes{std::string(kAnyDtype)};
  for (std::string_view pattern : patterns) {
    pattern.remove_prefix(pattern.find('.') + 1);
    pattern = pattern.substr(0, pattern.find('.'));
    if (is_name(pattern)) dtypes.emplace(pattern);
  }
  return dtypes;
}

std::vector<std::string> bindings_for(const ActorDefinition& actor, std::string_view dtype) {
  const auto takes = [&](Topic topic) {
    const bool takes_any = subscribes(actor, topic_key(topic, kAnyDtype));
    return dtype == kAnyDtype ? takes_any : !takes_any && subscribes(actor, topic_key(topic, dtype));
  };
  const auto key = [&](std::string_view stem) {
    return fmt::format("{}.{}", stem, dtype == kAnyDtype ? "*" : dtype);
  };
  std::vector<std::string> bindings;
  if (takes(Topic::created)) bindings = {key(kNewKey), key(kIngestKey)};
  if (takes(Topic::updated)) bindings.push_back(key(kUpdatedKey));
  return bindings;
}

}  // namespace

std::string targets_queue(std::string_view actor) { return fmt::format("actors.{}.targets", actor); }

std::string retries_queue(std::string_view actor) { return fmt::format("actors.{}.retries", actor); }

std::vector<QueueSpec> actor_queues(const ActorDefinition& actor) {
  const std::string exchange(kDocumentsExchange);
  const std::size_t prefetch = std::max(kLeastPrefetch, std::size_t{2} * actor.concurrency);
  std::vector<QueueSpec> queues = {{targets_queue(actor.name), exchange, {target_key(actor.name)}, prefetch},
                                   {.name = retries_queue(actor.name), .prefetch = 4 * prefetch}};
  for (const auto& dtype : dtypes_in(actor.on)) {
    if (auto bindings = bindings_for(actor, dtype); !bindings.empty()) {
      queues.push_back({fmt::format("actors.{}.documents.{}", actor.name, dtype), exchange,
                        std::move(bindings), prefetch});
    }
  }
  return queues;
}

bool is_bound_for_server(const Message& message) {
  if (message.exchange.empty()) return false;
  if (is_under(message.key, kIngestKey)) return true;
  return (is_under(message.key, kUpdatedKey) || is_under(message.key, kRouteKey)) && !is_own(message);
}

}  // namespace starflow
