#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ports/local_actor.hpp"

namespace starflow {

/// The two kinds of announcement that an actor can subscribe to.
enum class Topic { created, updated };
/// "new.<dtype>" or "updated.<dtype>"
std::string topic_key(Topic topic, std::string_view dtype);

/// The local actors, by name and by subscription. Not changed once the stages run.
class Registry {
 public:
  void add(LocalActor actor);
  const std::vector<LocalActor>& all() const { return actors_; }
  /// Null if there is none of exactly that name.
  const LocalActor* find(std::string_view name) const;
  std::vector<const LocalActor*> subscribers(Topic topic, const Document& document) const;
  /// The least `refresh` of any; zero if none has one.
  Millis shortest_refresh() const { return shortest_refresh_; }
  /// For messages.
  std::string names() const;

 private:
  std::vector<LocalActor> actors_;
  Millis shortest_refresh_ = 0;
};

bool subscribes(const LocalActor& actor, std::string_view key);

}  // namespace starflow
