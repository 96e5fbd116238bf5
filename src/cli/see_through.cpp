#include "cli/see_through.hpp"

#include "cli/interruption.hpp"
#include "cli/summary.hpp"

namespace starflow::cli {

TraceWatch::Report see_through(App& app, const Arguments& arguments,
                               const std::vector<std::string>& trace_ids, std::optional<Millis> timeout) {
  using Steady = std::chrono::steady_clock;
  const auto deadline =
      timeout ? Steady::now() + std::chrono::milliseconds(std::min<Millis>(*timeout, Millis{1} << 40))
              : Steady::time_point::max();
  std::unique_ptr<Engine> engine;
  if (app.is_alone()) {
    // Hand-offs are left alone: without the config, a local actor's targets would be found unroutable.
    engine = std::make_unique<Engine>(app.env(), app.activity(), Engine::Role::assist);
    engine->start();
  }
  TraceWatch watch(app.env());
  for (const auto& id : trace_ids) watch.add(id);
  auto report = watch.wait({engine.get(), false, [&] { return app.is_alone(); }}, interruption(),
                           [&] { return Steady::now() >= deadline; });
  if (engine) engine->stop(2000);
  advise(arguments, report);
  return report;
}

}  // namespace starflow::cli
