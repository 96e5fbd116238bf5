#include "app/app.hpp"

#include <fmt/core.h>

#include "app/absent.hpp"
#include "app/server_mark.hpp"
#include "backends/couchdb/couchdb.hpp"
#include "backends/rabbitmq/rabbitmq.hpp"
#include "backends/sqlite/sqlite.hpp"
#include "graph/actor_reads.hpp"
#include "model/error.hpp"
#include "pipeline/records/ticket.hpp"
#include "ports/log.hpp"
#include "upgrade/upgrade.hpp"

namespace starflow {
namespace {

CouchOptions couch_options(const Config& config) {
  return {.url = config.couchdb, .database = config.database, .ca_file = config.ca_file};
}

}  // namespace

App::App(Config config, Access access) : config_(std::move(config)) {
  for (const auto& actor : config_.actors) {
    if (actor.enabled) actors_.add(actor);
  }
  open_back_ends(access);
  // Several databases may be used from one data folder.
  std::string index_name =
      config_.couchdb.empty() ? "index.db" : fmt::format("index-{}.db", config_.database);
  std::ranges::replace(index_name, '/', '%');
  index_ = std::make_unique<search::Index>(*store_, config_.data / index_name);
  reads_ = std::make_unique<ActorReads>(*index_);
  env_ =
      std::make_unique<Env>(Env{*store_, *bus_, clock_, config_.settings, actors_, activity_, reads_.get()});
  if (needs_write_ahead(*store_)) env_->last_look = &last_look_;
  if (store_->outdated()) upgrade();
}

// SQLite sees for itself whether another process has the file open.
void App::upgrade() {
  if (!config_.couchdb.empty()) {
    const std::string database = fmt::format("the database {} is in format 1", config_.database);
    if (config_.amqp.empty())
      throw UsageError(database +
                       "; add --amqp URL, so that Starflow can see that no old server runs, and upgrade it");
    // Every server and run consumes this queue, and one of this release only once the upgrade is done.
    if (connect_to_rabbitmq(config_)->has_consumers(std::string(kHandOffQueue)) && store_->outdated()) {
      throw UsageError(database +
                       ", and a server of the old release is still running on it. Stop all of them, and this "
                       "Starflow will upgrade the store.");
    }
  }
  upgrade_store(*env_);
}

void App::open_back_ends(Access access) {
  const bool sends = access == Access::change || access == Access::create;
  const std::string advice = why_no_bus(config_);
  const bool lacks_bus = !advice.empty();
  if (sends && lacks_bus) throw UsageError(advice);

  open_store(access, config_.amqp.empty() && !lacks_bus);
  if (!config_.amqp.empty() && access != Access::read) bus_ = connect_to_rabbitmq(config_);
  if (!bus_) bus_ = absent_bus(lacks_bus ? advice : "this command only reads");
  if (access == Access::create)
    log::info(fmt::format("store: {}; bus: {}", describe_store(config_), describe_bus(config_)));
}

void App::open_store(Access access, bool with_embedded_bus) {
  if (!config_.couchdb.empty()) {
    store_ = open_couchdb(couch_options(config_));
    return;
  }
  const std::string folder = config_.data.string();
  if (std::error_code error; access != Access::create && !std::filesystem::exists(config_.data, error)) {
    const std::string advice = fmt::format("there is no data folder at {}; name yours with --data", folder);
    if (access != Access::glance) throw UsageError(advice);
    store_ = absent_store(advice);
  } else if (with_embedded_bus) {
    Embedded embedded = open_embedded(config_.data);
    store_ = std::move(embedded.store);
    bus_ = std::move(embedded.bus);
  } else {
    store_ = open_sqlite_store(config_.data);
  }
}

std::string describe_store(const Config& config) {
  if (config.couchdb.empty()) return "SQLite in " + config.data.string();
  return fmt::format("CouchDB at {}, database {}", couchdb_url_without_password(config.couchdb),
                     config.database);
}

std::string describe_bus(const Config& config) {
  return config.amqp.empty() ? "embedded" : "RabbitMQ at " + loggable_amqp_url(config.amqp);
}

std::string why_no_bus(const Config& config) {
  if (!config.amqp.empty()) return {};
  if (!config.couchdb.empty()) return "CouchDB needs RabbitMQ beside it; add --amqp URL";
  return config.served_on_amqp ? "the server on this data folder uses RabbitMQ; add its --amqp URL" : "";
}

StoreState look_at_store(const Config& config) {
  return config.couchdb.empty() ? look_at_sqlite_store(config.data) : look_at_couchdb(couch_options(config));
}

std::unique_ptr<Bus> connect_to_rabbitmq(const Config& config) {
  const bool for_couchdb_alone = config.amqp.starts_with("amqp://") && config.couchdb.starts_with("https://");
  // One byte past the limits tells that a message is too large. A worker's dead letter is larger than its
  // original.
  const SizeLimits& limits = config.settings.limits;
  const std::size_t longest_body =
      1 + std::max({limits.max_request_bytes, 2 * limits.max_document_bytes, SizeLimits().max_request_bytes});
  return open_rabbitmq({.url = config.amqp,
                        .quorum = config.quorum_queues,
                        .ca_file = for_couchdb_alone ? "" : config.ca_file,
                        .longest_body = longest_body});
}

bool App::is_alone() const { return !bus_->shared() && !server_runs_on(config_.data); }

}  // namespace starflow
