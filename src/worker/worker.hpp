#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "hosts/host.hpp"
#include "hosts/mailbox.hpp"
#include "hosts/signal.hpp"
#include "worker/memory.hpp"
#include "worker/worker_task.hpp"

namespace starflow {

/// One actor as an external service. A thread for each queue feeds its mailbox, and one more publishes what
/// comes out, waits for the confirms, and acknowledges.
class Worker {
 public:
  /// Makes the actor's instances and declares the queues, so it throws what is wrong with either.
  Worker(const Workplace& place, Bus& bus);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void start();
  /// Gives the steps that are running `grace` to end. The others stay on their queues.
  void stop(Millis grace);
  const std::vector<QueueSpec>& queues() const { return queues_; }

 private:
  struct Result {
    Answer answer;
    /// If the actor ran. Then the memory holds the receipts.
    std::shared_ptr<WorkerTask> task;
    std::string queue;
    std::uint64_t tag = 0;
  };

  void consume(const std::string& queue);
  void consume_retries(const std::string& queue);
  void take(const std::string& queue, std::uint64_t tag, const std::string& read_as, Message message,
            std::int64_t attempts);
  void collect(Result result);
  void commit_results();
  // These are false if the worker stopped during an outage.
  bool publish(std::span<Result> results);
  bool publish_alone(Result& result);
  bool send(std::vector<Message> messages);
  void declare_server_queues();

  const Workplace place_;
  Bus& bus_;
  const std::vector<QueueSpec> queues_;
  StepMemory memory_;
  Mailbox<Result> results_;
  std::unique_ptr<Runtime> host_;
  Signal stopping_;
  std::vector<std::thread> consumers_;
  std::thread committer_;
};

}  // namespace starflow
