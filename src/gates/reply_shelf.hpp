// Replies that have been paid for, kept so that they are not asked for again.
#pragma once

#include <map>
#include <vector>

#include "ports/clock.hpp"
#include "ports/store.hpp"

namespace starflow {

/// For one thread. Any call may throw Unavailable.
class ReplyShelf {
 public:
  /// With a null `store` it keeps them in memory, as far as they fit.
  ReplyShelf(Store* store, const Clock& clock) : store_(store), clock_(clock) {}

  /// Unless it is `oldest` old, or more.
  std::optional<Document> find(const std::string& name, Millis oldest) const;
  void keep(const std::string& name, Document reply, Millis lasts);
  void remove(const std::string& name);

 private:
  Store* store_;
  const Clock& clock_;
  std::map<std::string, Document> held_;
  std::size_t held_bytes_ = 0;
};

/// Removes the stored ones whose time is up. Returns early once `interrupted` says so.
void expire_replies(Store& store, Millis now, const std::function<bool()>& interrupted);

}  // namespace starflow
