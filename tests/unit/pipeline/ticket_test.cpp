#include "pipeline/ticket.hpp"

#include "model/ids.hpp"
#include "model/json.hpp"
#include "pipeline/arrival.hpp"
#include "pipeline/control.hpp"
#include "pipeline/intake.hpp"
#include "pipeline/wire.hpp"
#include "unit/pipeline/bench.hpp"

namespace starflow {
namespace {

class Tickets : public Bench {};

TEST_P(Tickets, TwoServersDoNotBothBeginAStepThatWasCancelledAndContinued) {
  add_server();
  const Document target{{"_id", "t"}, {"dtype", "target"}, {"actor", "watcher"}, {"target", "a.test"}};
  Message source = local_source(kIngestKey, target, to_json(target));
  std::vector<Item> items;
  items.push_back(make_item(target, source, settings, clock.now()));
  submit(env(), items);
  cancel_trace(env(), trace_id_for("t"));
  continue_trace(env(), trace_id_for("t"), {});

  const std::string queue = step_queue("watcher");
  Gates gates;
  std::size_t begun = 0;
  for (const Env* server : {&env(), &newest_env()}) {
    auto tickets = server->bus.receive(queue, 1, {});
    ASSERT_EQ(tickets.size(), 1U);
    begun += StepStage(*server, queue, gates).begin(tickets).size();
  }
  EXPECT_EQ(begun, 1U);
}

INSTANTIATE_TEST_SUITE_P(Ports, Tickets, testing::Values("memory"));

}  // namespace
}  // namespace starflow
