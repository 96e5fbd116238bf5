#include <fmt/core.h>

#include <cstdlib>
#include <thread>

#include "app/server_mark.hpp"
#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "cli/shared_options.hpp"
#include "http/api.hpp"
#include "ports/log.hpp"
#include "service/engine.hpp"

namespace starflow::cli {
namespace {

constexpr Millis kRequestGrace = 3000;
constexpr Millis kStepGrace = 3000;

int serve(const Arguments& arguments) {
  const Signal& stop = interruption();
  log::set_style(log::Style::timed);
  Config config = config_from(arguments, ServerSettings::ignore);
  HttpOptions options = http::listen_options(config.listen);
  options.max_request_bytes = config.settings.limits.max_request_bytes;
  App app(std::move(config), App::Access::create);
  const Env& env = app.env();
  Keyring keys(env);
  if (app.config().api_key.empty() && !keys.is_in_use()) http::require_loopback(options.host);

  const Metrics& metrics = app.activity().measure(env.actors);
  Engine engine(env, app.activity(), Engine::Role::serve);
  Submitter submitter(env);
  IndexKeeper index(env, app.activity(), app.graph().index);
  const http::Services services{env,       app.config().actors, app.activity(), metrics,
                                submitter, engine.stalls(),     index,          keys};
  HttpServer server(options,
                    http::make_handler(services, {app.config().api_key, app.config().allowed_origins, keys}));
  std::optional<ServerMark> mark;
  if (app.config().couchdb.empty()) mark.emplace(app.config().data, app.config().merged);
  engine.start();
  index.start();
  server.start();
  log::info(fmt::format("actors: {}", env.actors.names()));
  log::info(fmt::format("listening on http://{}:{}", options.host, server.port()));

  wait_to_stop(stop);
  index.stop();
  server.stop(kRequestGrace);
  engine.stop(kStepGrace);
  return kComplete;
}

}  // namespace

Command serve_command() {
  return {"serve",
          "Run the server: the HTTP API, actors and schedules",
          {{"--listen", "HOST:PORT", "Where to listen (default: 127.0.0.1:5000)"}},
          serve};
}

}  // namespace starflow::cli
