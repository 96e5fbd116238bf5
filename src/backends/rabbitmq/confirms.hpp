// Which published messages the broker has yet to answer for. No I/O.
#pragma once

#include <future>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/rabbitmq/waiting.hpp"

namespace starflow::rabbitmq {

enum class Fate {
  taken,
  /// No queue took it.
  returned,
  /// The broker will never take it.
  too_large,
  /// Its channel was closed over another message's size.
  interrupted,
  /// Its channel was closed because an exchange is missing.
  no_exchange,
  /// One of its queues is full.
  rejected,
  /// It may or may not have arrived.
  failed,
};

struct Verdict {
  Fate fate = Fate::failed;
  std::string cause;
};

/// The messages of one call. Read `verdicts` only after `done`.
struct Batch {
  explicit Batch(std::size_t size) : verdicts(size), unsettled(size) {}
  void settle(std::size_t index, Verdict verdict);

  std::vector<Verdict> verdicts;
  std::size_t unsettled;
  std::promise<void> done;
  Instant began_at = steady_now();
};

/// Of one channel, whose messages are numbered from 1.
class Confirms {
 public:
  /// Returns the message's number.
  std::uint64_t expect(std::shared_ptr<Batch> batch, std::size_t index, std::size_t body_bytes);

  /// A return comes before its confirm.
  void mark_returned(std::uint64_t number);
  /// With `multiple`, also every earlier one. Unknown numbers are ignored.
  void confirm(std::uint64_t number, bool multiple, bool accepted);

  /// Settles all that wait, by their size. Numbering goes on, so their late answers do no harm.
  void abandon(const std::function<Verdict(std::size_t body_bytes)>& judge);
  void fail_all(const std::string& cause);

  /// When the call that has waited longest began; the end of time if none waits.
  Instant waiting_since() const;

 private:
  struct Pending {
    std::shared_ptr<Batch> batch;
    std::size_t index;
    std::size_t body_bytes;
    bool returned = false;
  };

  std::map<std::uint64_t, Pending> pending_;
  std::uint64_t last_number_ = 0;
};

}  // namespace starflow::rabbitmq
