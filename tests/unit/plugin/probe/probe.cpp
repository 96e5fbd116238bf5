// A plugin whose behaviour depends on the name that it is loaded under.
#include <cstdlib>

#include "starflow/plugin.hpp"

STARFLOW_PLUGIN(actor) {
  if (actor.name == "throws") throw std::runtime_error("no licence file");
  if (actor.name == "empty") return;
  if (actor.name == "idle") actor.concurrency = 0;
  actor.on = {"new.domain"};
  actor.create = starflow::from_function([name = actor.name](starflow::Context& step) {
    if (step.input().contains("bad")) throw starflow::Failure::permanent("bad input");
    if (step.input().contains("fatal")) std::abort();
    if (const auto note = step.fetch("n1")) return step.tell(name, *note);
    step.emit({{"dtype", "note"}, {"by", name}});
  });
  actor.name = "renamed";
}
