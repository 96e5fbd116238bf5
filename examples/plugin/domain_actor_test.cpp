// Runs the actor as a pure function: no server, and no test framework needed.
#include <cstdio>
#include <starflow/plugin.hpp>
#include <starflow/testing.hpp>

using namespace starflow;

int main() {
  int failures = 0;
  const auto check = [&](bool holds, const char* claim) {
    std::printf("%s: %s\n", holds ? "ok" : "FAILED", claim);
    if (!holds) ++failures;
  };
  ActorDefinition actor;
  starflow_plugin_start(actor);

  const auto found = test::run(actor, {{"dtype", "target"}, {"target", "Example.ORG"}});
  check(found.emitted.size() == 1 && found.emitted[0].key == "example.org",
        "one domain, keyed in lower case");
  check(found.events.size() == 1 && found.events[0].type == "emitted", "one event");

  const auto empty = test::run(actor, {{"dtype", "target"}, {"target", ""}});
  check(empty.failure && !empty.failure->retry(), "an empty target fails for good");
  return failures;
}
