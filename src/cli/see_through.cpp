#include "cli/see_through.hpp"

#include "cli/interruption.hpp"
#include "cli/summary.hpp"

namespace starflow::cli {

void see_through(App& app, const Arguments& arguments, TraceWatch& traces, std::optional<Millis> timeout) {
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
  TraceWatch::Helpers helpers{engine.get(), false, [&] { return app.is_alone(); }};
  helpers.patience = std::max(helpers.patience, timeout.value_or(0));
  const auto report = traces.wait(helpers, interruption(), [&] { return Steady::now() >= deadline; });
  if (engine) engine->stop(2000);
  advise(arguments, report);
}

void see_through(App& app, const Arguments& arguments, const std::string& trace_id,
                 std::optional<Millis> timeout) {
  TraceWatch traces(app.env());
  traces.add(trace_id);
  see_through(app, arguments, traces, timeout);
}

}  // namespace starflow::cli
