// The three reasons not to pay for a reply again: it is in the actor's cache, its question may be answered
// from memory, or this very step had it before it was interrupted. For one thread. Any call may throw
// Unavailable.
#pragma once

#include <set>

#include "gates/reply_shelf.hpp"
#include "hosts/inquiry.hpp"

namespace starflow {

/// What the steps of one actor share.
struct PaidReplies {
  std::string actor;
  /// Zero if it has no cache.
  Millis cache;
  ReplyShelf stored;
  ReplyShelf in_memory;
  /// The names of the questions that some step is getting a shared reply to.
  std::set<std::string> being_asked;
};

class StepReplies {
 public:
  /// Without `reads_cache` it still fills the cache.
  StepReplies(PaidReplies& all, std::string step, bool reads_cache)
      : all_(all), step_(std::move(step)), reads_cache_(reads_cache) {}
  StepReplies(const StepReplies&) = delete;
  StepReplies& operator=(const StepReplies&) = delete;
  ~StepReplies() { end_question(); }

  /// False while another step is getting the reply to it.
  bool begin(const Question& question);
  /// For that question's request, or for one that it has been redirected to.
  std::optional<WebReply> recall(const WebRequest& request);
  /// The reply to the request that could not be recalled, once it has proved sound.
  void keep(const WebReply& reply, bool is_redirect, bool more_follows);

  bool has_recalled() const { return has_recalled_; }
  void after_success();
  /// Drops what may have led to it: the redirects, and after a final one the earlier pages too.
  void after_failure(bool is_final);

 private:
  std::string name_of(const WebRequest& request) const;
  void end_question();

  PaidReplies& all_;
  std::string step_;
  bool reads_cache_;
  /// Empty unless the reply to the question is shared.
  std::string shared_name_;
  Millis reusable_for_ = 0;
  std::string own_name_;
  /// Whether each of those kept for this step is a redirect.
  std::map<std::string, bool> own_;
  /// The names of its pages that are in the cache.
  std::vector<std::string> shared_;
  bool has_recalled_ = false;
};

}  // namespace starflow
