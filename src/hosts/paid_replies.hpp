#pragma once

#include "gates/reply_shelf.hpp"
#include "hosts/inquiry.hpp"

namespace starflow {

/// The three reasons not to pay for a reply again: it is in the actor's cache, its question may be answered
/// from memory, or this very step had it before it was interrupted. For one thread. Any call may throw
/// Unavailable.
class PaidReplies {
 public:
  PaidReplies(std::string actor, Millis cache, Store* store, const Clock& clock)
      : actor_(std::move(actor)), cache_(cache), stored_(store, clock), in_memory_(nullptr, clock) {}

  /// The same for requests that differ only in their key.
  std::string name_of(const WebRequest& request) const;
  /// Whether a reply to it may serve another step.
  bool is_shared(const Question& question) const { return cache_ > 0 || question.reusable_for > 0; }

  std::optional<WebReply> find_shared(const Question& question, const std::string& name) const;
  void keep_shared(const Question& question, const std::string& name, const WebReply& reply);

  std::optional<WebReply> find_for_step(std::string_view step, const std::string& name) const;
  void keep_for_step(std::string_view step, const std::string& name, const WebReply& reply);
  void remove_for_step(std::string_view step, const std::string& name);

 private:
  std::string actor_;
  Millis cache_;
  ReplyShelf stored_;
  ReplyShelf in_memory_;
};

}  // namespace starflow
