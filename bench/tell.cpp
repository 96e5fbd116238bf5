// Prints how many messages a second one thread gets through one local actor's mailbox.
#include <cstdio>

#include "hosts/actor_host.hpp"
#include "hosts/signal.hpp"
#include "items/derivation.hpp"
#include "pipeline/records/step.hpp"

namespace starflow {
namespace {

constexpr long kMessages = 3'000'000;

// As bare as the baseline's message: the work of a durable step is measured by the recursion rows.
class BareTask final : public Task {
 public:
  explicit BareTask(Context& context) : context_(context) {}
  bool admit() override { return true; }
  Context& context() override { return context_; }
  void request_stop() override {}
  void finish(std::optional<Failure> /*failure*/) override {}

 private:
  Context& context_;
};

double messages_a_second() {
  const Settings settings;
  const Registry actors;
  const SystemClock clock;
  const Step step;
  Derivation context({.settings = settings, .actors = actors, .clock = clock, .step = step});
  Signal all_received;
  long received = 0;
  const auto count = [&](Context& /*step*/) {
    if (++received == kMessages) all_received.raise();
  };
  ActorHost host({.name = "counter", .create = from_function(count)}, 4096,
                 [](const std::shared_ptr<Task>& /*task*/) {});

  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < kMessages; ++i) host.tell(std::make_shared<BareTask>(context));
  if (!all_received.wait_for(std::chrono::minutes(5))) return 0;
  return kMessages / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace
}  // namespace starflow

int main() { std::printf("%f\n", starflow::messages_a_second()); }
