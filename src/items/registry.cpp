#include "items/registry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/envelope.hpp"
#include "model/text.hpp"
#include "model/topic.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

bool selects(const LocalActor& actor, const Document& document) {
  try {
    return !actor.where || actor.where(document);
  } catch (const std::exception& error) {
    // One actor's fault must not hold up a document that others wait for.
    log::warning(fmt::format("actor {} skips {}, as its `where` threw: {}", actor.name, id_of(document),
                             error.what()));
    return false;
  }
}

}  // namespace

std::string topic_key(Topic topic, std::string_view dtype) {
  return std::string(topic == Topic::created ? "new." : "updated.").append(dtype);
}

bool subscribes(const LocalActor& actor, std::string_view key) {
  return std::ranges::any_of(actor.on,
                             [&](const std::string& pattern) { return topic_matches(pattern, key); });
}

void Registry::add(LocalActor actor) {
  if (actor.refresh > 0 && (shortest_refresh_ == 0 || actor.refresh < shortest_refresh_))
    shortest_refresh_ = actor.refresh;
  actors_.push_back(std::move(actor));
}

const LocalActor* Registry::find(std::string_view name) const {
  const auto found = std::ranges::find(actors_, name, &LocalActor::name);
  return found == actors_.end() ? nullptr : &*found;
}

std::vector<const LocalActor*> Registry::subscribers(Topic topic, const Document& document) const {
  const std::string key = topic_key(topic, dtype_of(document));
  std::vector<const LocalActor*> found;
  for (const auto& actor : actors_) {
    if (subscribes(actor, key) && selects(actor, document)) found.push_back(&actor);
  }
  return found;
}

std::string Registry::names() const {
  std::vector<std::string_view> names;
  names.reserve(actors_.size());
  for (const auto& actor : actors_) names.emplace_back(actor.name);
  return names.empty() ? "none" : join(names);
}

}  // namespace starflow
