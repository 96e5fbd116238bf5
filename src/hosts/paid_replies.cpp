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

std::string name_in_step(std::string_view step, const std::string& name) {
  return hash_parts({step, name}, 32);
}

}  // namespace

std::string PaidReplies::name_of(const WebRequest& request) const {
  return hash_parts({actor_, request.body ? "POST" : "GET", without_keys(request.url.text),
                     without_keys(join(request.headers, "\n")), without_keys(request.body.value_or(""))},
                    32);
}

std::optional<WebReply> PaidReplies::find_shared(const Question& question, const std::string& name) const {
  auto record = in_memory_.find(name, question.reusable_for);
  return reply_of(record || cache_ == 0 ? record : stored_.find(name, cache_));
}

void PaidReplies::keep_shared(const Question& question, const std::string& name, const WebReply& reply) {
  if (question.reusable_for > 0) in_memory_.keep(name, reply_record(reply), question.reusable_for);
  if (cache_ > 0) stored_.keep(name, reply_record(reply), cache_);
}

std::optional<WebReply> PaidReplies::find_for_step(std::string_view step, const std::string& name) const {
  return reply_of(stored_.find(name_in_step(step, name), kKeptForStep));
}

void PaidReplies::keep_for_step(std::string_view step, const std::string& name, const WebReply& reply) {
  stored_.keep(name_in_step(step, name), reply_record(reply), kKeptForStep);
}

void PaidReplies::remove_for_step(std::string_view step, const std::string& name) {
  stored_.remove(name_in_step(step, name));
}

}  // namespace starflow
