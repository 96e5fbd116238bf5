// A plugin whose behaviour depends on the name that it is loaded under.
#include "starflow/plugin.hpp"

STARFLOW_PLUGIN(actor) {
  if (actor.name == "throws") throw std::runtime_error("no licence file");
  if (actor.name == "empty") return;
  if (actor.name == "idle") actor.concurrency = 0;
  actor.on = {"new.domain"};
  actor.create = starflow::from_function([name = actor.name](starflow::Context& step) {
    if (step.input().contains("bad")) throw starflow::Failure::permanent("bad input");
    step.emit({{"dtype", "note"}, {"by", name}});
  });
  actor.name = "renamed";
}
