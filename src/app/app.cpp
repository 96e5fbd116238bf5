#include "app/app.hpp"

#include <fmt/core.h>

#include "app/absent.hpp"
#include "app/server_mark.hpp"
#include "backends/sqlite/sqlite.hpp"
#include "model/error.hpp"
#include "ports/log.hpp"

namespace starflow {

App::App(Config config, Access access) : config_(std::move(config)) {
  for (const auto& actor : config_.actors) {
    if (actor.enabled) actors_.add(actor);
  }
  open_back_ends(access);
  env_ = std::make_unique<Env>(Env{*store_, *bus_, clock_, config_.settings, actors_, activity_});
}

void App::open_back_ends(Access access) {
  const std::string folder = config_.data.string();
  if (std::error_code error; access != Access::create && !std::filesystem::exists(config_.data, error)) {
    const std::string advice = fmt::format("there is no data folder at {}; name yours with --data", folder);
    if (access != Access::glance) throw UsageError(advice);
    store_ = absent_store(advice);
    bus_ = absent_bus(advice);
    return;
  }
  Embedded embedded = open_embedded(config_.data);
  store_ = std::move(embedded.store);
  bus_ = std::move(embedded.bus);
  if (access == Access::create) log::info(fmt::format("store: SQLite in {}; bus: embedded", folder));
}

bool App::is_alone() const { return !bus_->shared() && !server_runs_on(config_.data); }

}  // namespace starflow
