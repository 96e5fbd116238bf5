#include "worker/worker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/guards.hpp"
#include "pipeline/ingest/intake.hpp"
#include "ports/log.hpp"
#include "ports/publishing.hpp"
#include "service/outages.hpp"
#include "worker/queues.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMailboxSize = 4096;
constexpr std::size_t kAnswerBytes = std::size_t{6} << 20U;
constexpr Millis kLongestWait = 5000;

void add_messages(const Answer& answer, std::vector<Message>& messages) {
  messages.insert(messages.end(), answer.messages.begin(), answer.messages.end());
  if (answer.failure) messages.push_back(failure_message(*answer.failure));
}

// Nothing tells whose queue is full, and it may be the server's. So the message is kept, by a way that passes
// no subscriber.
Message as_letter(const Message& rejected, const std::string& cause) {
  if (rejected.exchange.empty()) return rejected;
  const DeadLetter letter{.reason = std::string(dead::kUnannounced), .message = cause, .source = rejected};
  return {.key = std::string(kDeadLetterQueue),
          .body = rejected.key == kDeadLetterKey ? rejected.body : to_json(letter.to_json())};
}

}  // namespace

Worker::Worker(const Workplace& place, Bus& bus)
    : place_(place), bus_(bus), queues_(actor_queues(place.actor())), results_(kAnswerBytes) {
  try {
    const auto gate = std::make_shared<Gate>(place.actor().name, std::vector<Quota>(), nullptr, place.clock);
    host_ = host_for(place.actor(), {gate, nullptr, place.clock}, kMailboxSize,
                     [this](std::shared_ptr<Task> done) {
                       auto task = std::static_pointer_cast<WorkerTask>(std::move(done));
                       collect({task->take_answer(), task});
                     });
  } catch (const std::exception& error) {
    throw UsageError(fmt::format("actor {} cannot start: {}", place.actor().name, error.what()));
  }
  declare_server_queues();
  for (const auto& queue : queues_) bus.declare(queue);
}

Worker::~Worker() { stop(0); }

// So that outputs wait for a server that has not started yet.
void Worker::declare_server_queues() {
  for (const auto& queue : intake_queues(Registry())) {
    if (!queue.bindings.empty()) bus_.declare(queue);
  }
}

void Worker::start() {
  committer_ = std::thread([this] { commit_results(); });
  for (const auto& queue : queues_) {
    const bool of_retries = queue.name == retries_queue(place_.actor().name);
    consumers_.emplace_back(of_retries ? &Worker::consume_retries : &Worker::consume, this, queue.name);
  }
}

void Worker::stop(Millis grace) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(grace);
  stopping_.raise();
  host_->close();
  bus_.stop_receiving();
  for (auto& thread : std::exchange(consumers_, {})) thread.join();
  host_->stop(deadline);
  results_.close();
  if (committer_.joinable()) committer_.join();
}

void Worker::consume(const std::string& queue) {
  while (!stopping_.raised()) {
    for (auto& delivery : bus_.receive(queue, kMailboxSize, std::chrono::milliseconds(kLongestWait)))
      take(queue, delivery.tag, queue, std::move(delivery.message), 0);
  }
}

// A retry stays unacknowledged while it waits here, so it outlives this process.
void Worker::consume_retries(const std::string& queue) {
  std::multimap<Millis, std::pair<std::uint64_t, Retry>> waiting;
  while (!stopping_.raised()) {
    const Millis wait = waiting.empty() ? kLongestWait : waiting.begin()->first - place_.clock.now();
    const std::chrono::milliseconds bounded(std::clamp<Millis>(wait, 0, kLongestWait));
    for (auto& delivery : bus_.receive(queue, kMailboxSize, bounded)) {
      try {
        Retry retry = Retry::parse(delivery.message.body);
        const Millis due = retry.due;
        waiting.emplace(due, std::pair(delivery.tag, std::move(retry)));
      } catch (const Invalid& error) {
        collect({answer_invalid(place_, queue, std::move(delivery.message), error.what()),
                 {},
                 queue,
                 delivery.tag});
      }
    }
    for (; !waiting.empty() && waiting.begin()->first <= place_.clock.now(); waiting.erase(waiting.begin())) {
      const auto& [tag, retry] = waiting.begin()->second;
      take(queue, tag, retry.letter.source.key, retry.letter.source, retry.attempts);
    }
  }
}

void Worker::take(const std::string& queue, std::uint64_t tag, const std::string& read_as, Message message,
                  std::int64_t attempts) {
  const auto settle = [&](Answer answer) { collect({std::move(answer), {}, queue, tag}); };
  std::optional<Request> request;
  try {
    request = read_request(place_, read_as, message);
  } catch (const std::exception& error) {
    return settle(answer_invalid(place_, read_as, std::move(message), error.what()));
  }
  if (!request) return settle({});
  if (!request->stop.empty()) return settle(answer_stop(place_, request->step, request->stop));

  request->step.attempts = attempts;
  switch (memory_.open(*request, queue, tag)) {
    case StepMemory::Standing::opened:
      host_->tell(std::make_shared<WorkerTask>(place_, std::move(*request)));
      return;
    case StepMemory::Standing::joined:
      return;
    case StepMemory::Standing::done:
      return settle({});
    case StepMemory::Standing::fixed_point:
      return settle(answer_stop(place_, request->step, stop::kFixedPoint));
  }
}

void Worker::collect(Result result) {
  // A task still holds its input, and the message that brought it.
  const std::size_t held = result.task ? result.task->request().source.body.size() : 0;
  const std::size_t bytes = sizeof(Result) + held + result.answer.bytes();
  results_.push(std::move(result), bytes);
}

void Worker::commit_results() {
  for (auto results = results_.take(); !results.empty(); results = results_.take()) {
    if (!publish(results)) continue;
    Receipts receipts;
    for (const auto& result : results) {
      if (result.task) {
        memory_.close(result.task->request(), !result.answer.failure, receipts);
      } else {
        receipts[result.queue].push_back(result.tag);
      }
    }
    for (const auto& [queue, tags] : receipts) bus_.ack(queue, tags);
    results.clear();
  }
}

bool Worker::publish(std::span<Result> results) {
  std::vector<Message> messages;
  for (const auto& result : results) add_messages(result.answer, messages);
  try {
    return send(std::move(messages));
  } catch (const TooLarge&) {
    return std::ranges::all_of(results, [&](Result& result) { return publish_alone(result); });
  }
}

// What the broker will never take ends as a dead letter, with as much of the original as fits.
bool Worker::publish_alone(Result& result) {
  for (Answer& answer = result.answer;;) {
    try {
      std::vector<Message> messages;
      add_messages(answer, messages);
      return send(std::move(messages));
    } catch (const TooLarge& error) {
      const bool is_bare_letter = answer.messages.empty() && answer.failure && answer.failure->due == 0;
      if (is_bare_letter && !answer.failure->letter.source.body.empty()) {
        DeadLetter& letter = answer.failure->letter;
        letter.source = {.key = letter.source.key,
                         .body = letter.source.body.substr(0, letter.source.body.size() / 2)};
        letter.cut = true;
      } else if (!is_bare_letter && result.task) {
        answer = answer_run(place_, result.task->request(), {}, Failure::permanent(error.what()));
      } else {
        log::error(fmt::format("neither an event nor a dead letter can be sent: {}", error.what()));
        return true;
      }
    }
  }
}

bool Worker::send(std::vector<Message> messages) {
  const auto require_routed = [this](const std::vector<bool>& routed) {
    if (std::ranges::count(routed, false) == 0) return;
    declare_server_queues();
    throw Unavailable("a queue of the server's was missing");
  };
  int rejections = 0;
  return messages.empty() || wait_out_outages(place_.actor().name, stopping_, [&] {
           try {
             require_routed(bus_.publish(messages));
           } catch (const Rejected& rejected) {
             require_routed(rejected.routed);
             ++rejections;
             messages = map_to(rejected.places, [&](std::size_t place) {
               return rejections < kPublishTries ? messages[place]
                                                 : as_letter(messages[place], rejected.what());
             });
             throw;
           }
         });
}

}  // namespace starflow
