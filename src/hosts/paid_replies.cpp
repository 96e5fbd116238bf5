#include "hosts/paid_replies.hpp"

#include "model/actor_keys.hpp"
#include "model/fields.hpp"
#include "model/hash.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

// A step may have to wait for a month's quota, and then for its turn.
constexpr Millis kKeptForStep = Millis{65} * 86'400'000;

Document reply_record(const WebReply& reply) {
  return {{"status", reply.status},
          {"body", reply.body},
          {"location", reply.location},
          {"next_link", reply.next_link}};
}

std::optional<WebReply> reply_of(const std::optional<Document>& record) {
  if (!record) return std::nullopt;
  return WebReply{.status = static_cast<int>(integer_at(*record, "status")),
                  .body = text_at(*record, "body"),
                  .location = text_at(*record, "location"),
                  .next_link = text_at(*record, "next_link")};
}

}  // namespace

// The same for requests that differ only in their key.
std::string StepReplies::name_of(const WebRequest& request) const {
  return hash_parts({all_.actor, request.body ? "POST" : "GET", without_keys(request.url.text),
                     without_keys(join(request.headers, "\n")), without_keys(request.body.value_or(""))},
                    32);
}

void StepReplies::end_question() { all_.being_asked.erase(std::exchange(shared_name_, {})); }

bool StepReplies::begin(const Question& question) {
  end_question();
  reusable_for_ = question.reusable_for;
  if (all_.cache == 0 && reusable_for_ == 0) return true;
  const auto [name, is_free] = all_.being_asked.insert(name_of(question.request));
  if (is_free) shared_name_ = *name;
  return is_free;
}

std::optional<WebReply> StepReplies::recall(const WebRequest& request) {
  const std::string name = name_of(request);
  own_name_ = hash_parts({step_, name}, 32);
  auto reply = reply_of(all_.stored.find(own_name_, kKeptForStep));
  if (reply) own_[own_name_] = !reply->location.empty();
  if (!reply && name == shared_name_) reply = reply_of(all_.in_memory.find(name, reusable_for_));
  if (!reply && name == shared_name_ && all_.cache > 0 && reads_cache_)
    reply = reply_of(all_.stored.find(name, all_.cache));
  if (reply && name == shared_name_ && reusable_for_ == 0) shared_.push_back(name);
  has_recalled_ = has_recalled_ || (reply && reusable_for_ == 0);
  return reply;
}

void StepReplies::keep(const WebReply& reply, bool is_redirect, bool more_follows) {
  if (!is_redirect && !shared_name_.empty()) {
    if (reusable_for_ > 0) all_.in_memory.keep(shared_name_, reply_record(reply), reusable_for_);
    if (all_.cache > 0) all_.stored.keep(shared_name_, reply_record(reply), all_.cache);
    if (reusable_for_ == 0) shared_.push_back(shared_name_);
  }
  if (!is_redirect) end_question();
  if (!more_follows) return;
  // Else a step with more pages than a quota has room for would start again for ever.
  all_.stored.keep(own_name_, reply_record(reply), kKeptForStep);
  own_[own_name_] = is_redirect;
}

void StepReplies::after_success() {
  for (const auto& kept : own_) all_.stored.remove(kept.first);
}

void StepReplies::after_failure(bool is_final) {
  for (const auto& [name, is_redirect] : own_) {
    if (is_final || is_redirect) all_.stored.remove(name);
  }
  if (!is_final) return;
  for (const std::string& name : shared_) all_.stored.remove(name);
}

}  // namespace starflow
