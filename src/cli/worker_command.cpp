#include <fmt/core.h>

#include "app/actor_config.hpp"
#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "cli/shared_options.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "worker/worker.hpp"

namespace starflow::cli {
namespace {

constexpr Millis kWorkerGrace = 3000;

int run_worker(const Arguments& given) {
  const Signal& stop = interruption();
  log::set_style(log::Style::timed);
  if (given.values("--actor").size() != 1) throw UsageError("a worker runs one actor; name it with --actor");
  Arguments arguments = given;
  arguments.given["--enable"].push_back(given.value("--actor"));
  const Config config = config_from(arguments, ServerSettings::ignore);
  if (config.amqp.empty()) throw UsageError("a worker needs RabbitMQ; add --amqp URL");
  Registry actors;
  const LocalActor& actor = require_actor(config.actors, given.value("--actor"));
  if (!actor.quotas.empty() || (actor.web && actor.web->cache > 0)) {
    throw UsageError(
        fmt::format("the actor {} has a `{}`, which is kept in the store, and a worker has none; run the "
                    "actor in `starflow serve`",
                    actor.name, actor.quotas.empty() ? "cache" : "quota"));
  }
  actors.add(actor);
  // The lists are read at their first use, and what is wrong with them should be said now.
  if (config.settings.is_kept_off) config.settings.is_kept_off({});

  const SystemClock clock;
  const auto bus = connect_to_rabbitmq(config);
  Worker worker({config.settings, actors, clock}, *bus);
  worker.start();
  std::vector<std::string_view> queues;
  for (const auto& queue : worker.queues()) queues.emplace_back(queue.name);
  log::info(fmt::format("{} works on {}", actors.names(), join(queues)));

  wait_to_stop(stop);
  worker.stop(kWorkerGrace);
  return kComplete;
}

}  // namespace

Command worker_command() {
  return {"worker",
          "Run one actor as an external service, which needs only RabbitMQ",
          {{"--actor", "NAME", "A built-in actor, or one from the config file"}},
          run_worker};
}

}  // namespace starflow::cli
