#pragma once

#include <functional>
#include <thread>

#include "hosts/chore.hpp"
#include "hosts/mailbox.hpp"
#include "pipeline/ingest/outcome.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// Group commit for many small submissions: one thread takes whatever has arrived as one batch.
class Submitter {
 public:
  /// Called on another thread. `outcome` is null if the item is not accepted, and `outage` then says
  /// why.
  using Done = std::function<void(const Item& item, const Outcome* outcome, std::string_view outage)>;

  explicit Submitter(const Env& env);
  /// Ends what it has taken.
  ~Submitter();
  Submitter(const Submitter&) = delete;
  Submitter& operator=(const Submitter&) = delete;

  /// Never blocks. False, with no call to `done`, if too much is waiting already.
  bool try_submit(Item item, Done done);

 private:
  struct Request {
    Item item;
    Done done;
  };
  /// One commit's worth.
  struct Batch {
    std::vector<Item> items;
    std::vector<Done> dones;
    std::vector<Outcome> outcomes;
    std::string outage;
  };
  void commit(std::vector<Request> requests);
  void answer();

  const Env& env_;
  Mailbox<Request> requests_;
  /// They are answered beside the next commit.
  Mailbox<Batch> committed_{1};
  Chore answerer_{[this] { return answer(), Chore::kUntilWoken; }};
  std::thread thread_;
};

/// Throws Unavailable unless both store and bus can take work now.
void require_ready(const Env& env);

}  // namespace starflow
