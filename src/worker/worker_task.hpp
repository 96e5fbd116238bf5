#pragma once

#include "ports/task.hpp"
#include "worker/answer.hpp"

namespace starflow {

/// A request on its way through the actor's mailbox.
class WorkerTask final : public Task {
 public:
  WorkerTask(const Workplace& place, Request request);

  bool admit() override { return true; }
  Context& context() override { return derivation_; }
  void request_stop() override { derivation_.request_stop(); }
  void finish(std::optional<Failure> failure) override;
  void hold(const Hold& hold) override;

  /// Its input has gone to the actor.
  const Request& request() const { return request_; }
  /// Once, after `finish` or `hold`.
  Answer take_answer();

 private:
  const Workplace place_;
  Request request_;
  Derivation derivation_;
  Derived derived_;
  std::optional<Failure> failure_;
  std::optional<Hold> hold_;
};

}  // namespace starflow
