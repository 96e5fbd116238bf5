#include "app/checkup.hpp"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstring>

#include "hosts/host.hpp"
#include "hosts/service_key.hpp"
#include "model/actor_keys.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "service/actors.hpp"

namespace starflow {
namespace {

namespace fs = std::filesystem;

// Under load SQLite's log alone takes this much.
constexpr std::uintmax_t kLeastFreeMiB = 256;
constexpr std::uintmax_t kAmpleFreeMiB = 1024;

// The folder itself, or the one that it would be made in.
fs::path nearest_existing(const fs::path& folder) {
  fs::path path = fs::absolute(folder);
  for (std::error_code error; !fs::exists(path, error);) path = path.parent_path();
  return path;
}

void require_writable(const fs::path& path) {
  if (::access(path.c_str(), W_OK) != 0)
    throw UsageError(fmt::format("cannot write to {}: {}", path.string(), std::strerror(errno)));
}

// A command that was run as root may have left one that the server cannot write. Gives their bytes.
std::uintmax_t check_own_files(const fs::path& data) {
  std::uintmax_t bytes = 0;
  for (const auto* name : {"starflow.db", "starflow.db-wal", "starflow.db-shm", "index.db", "index.db-wal",
                           "locks", "locks/writer", "server.lock"}) {
    if (!fs::exists(data / name)) continue;
    require_writable(data / name);
    if (fs::is_regular_file(data / name)) bytes += fs::file_size(data / name);
  }
  return bytes;
}

bool is_on_a_network(const fs::path& folder) {
  struct statfs system {};
  if (::statfs(folder.c_str(), &system) != 0) return false;
  const auto type = static_cast<std::uint32_t>(system.f_type);
  return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC;
}

// Making its host checks the options, the key, and that the program is there.
void try_hosting(const LocalActor& actor) {
  const SystemClock clock;
  const auto gate = std::make_shared<Gate>(actor.name, std::vector<Quota>(), nullptr, clock);
  host_for(actor, {gate, nullptr, clock}, 1, [](const std::shared_ptr<Task>& /*task*/) {});
  if (actor.try_starting) actor.try_starting();
}

bool is_readable_by_all(std::string_view file) {
  std::error_code error;
  return fs::exists(file, error) &&
         (fs::status(file).permissions() & fs::perms::others_read) != fs::perms::none;
}

}  // namespace

void warn(Finding& finding, std::string message, std::string advice) {
  finding.status = Finding::Status::warning;
  finding.message = std::move(message);
  finding.advice = std::move(advice);
}

void Checkup::run(std::string subject, std::string advice, const std::function<void(Finding&)>& check) {
  Finding finding{.subject = std::move(subject)};
  try {
    check(finding);
  } catch (const std::exception& error) {
    finding.status = Finding::Status::problem;
    finding.message = without_keys(error.what());
    finding.advice = std::move(advice);
  }
  findings_.push_back(std::move(finding));
}

std::unique_ptr<App> Checkup::check_back_ends(const Config& config) {
  std::unique_ptr<App> app;
  run("store",
      config.couchdb.empty() ? "Name a folder of your own with --data, or restore this one from a backup."
                             : "Start CouchDB, or mend `couchdb`, COUCHDB_USER and COUCHDB_PASSWORD.",
      [&](Finding& finding) {
        finding.message = describe_store(config);
        const StoreState state = look_at_store(config);
        if (state == StoreState::absent) finding.message += ", which the first run will make";
        if (state == StoreState::current) app = std::make_unique<App>(config, App::Access::read);
        if (state == StoreState::outdated) {
          warn(finding, finding.message + " is in format 1, and the next command will upgrade it for good",
               "First stop the old release and make a backup, as docs/upgrading.md says.");
        }
      });
  run("bus", "Start RabbitMQ, or mend `amqp`, RABBITMQ_USER and RABBITMQ_PASSWORD.", [&](Finding& finding) {
    if (const std::string why = why_no_bus(config); !why.empty()) throw UsageError(why);
    finding.message = describe_bus(config);
    if (!config.amqp.empty() && !connect_to_rabbitmq(config)->ready())
      throw UsageError(finding.message + " takes no messages; it may be short of memory or disk");
  });
  return app;
}

void Checkup::check_disk(const Config& config) {
  run("disk", "Make room or mend the permissions, or name another folder with --data.",
      [&](Finding& finding) {
        const fs::path folder = nearest_existing(config.data);
        if (!fs::is_directory(folder)) throw UsageError(folder.string() + " is not a folder");
        require_writable(folder);
        const std::uintmax_t stored = check_own_files(config.data) >> 20U;
        const std::uintmax_t free = fs::space(folder).available >> 20U;
        finding.message =
            fmt::format("{} MiB free in {}, where Starflow holds {} MiB", free, folder.string(), stored);
        if (free < kLeastFreeMiB) throw UsageError("only " + finding.message);
        if (free < std::max(kAmpleFreeMiB, 2 * stored))
          warn(finding, "only " + finding.message,
               "Keep 1 GiB free, and twice the store's size for `compact`.");
        if (is_on_a_network(folder))
          warn(finding, folder.string() + " is on a network, where SQLite is not safe", "Use a local disk.");
      });
}

void Checkup::check_actors(const Config& config, const App* app) {
  for (const LocalActor& actor : config.actors) {
    if (!actor.enabled) continue;
    const std::string advice =
        fmt::format("Mend that, or set `enabled = false` under [actors.{}] in the config.", actor.name);
    run("actor " + actor.name, advice, [&](Finding& finding) {
      try_hosting(actor);
      finding.message = actor.web && has_key(actor) ? "starts, and has a key" : "starts";
      if (is_readable_by_all(string_at(actor.options, "key_file")))
        warn(finding, "every user of this machine can read its key_file", "Run `chmod o-r` on the file.");
      if (app == nullptr) return;
      const json::array listed = list_actors(app->env(), {actor}, nullptr);
      if (const Document& hold = object_at(listed.front().get_object(), "waiting"); !hold.empty()) {
        warn(finding, fmt::format("waits until {}: {}", string_at(hold, "until"), string_at(hold, "message")),
             "If its key was refused, mend the key and restart. Otherwise it goes on by itself.");
      }
    });
  }
}

}  // namespace starflow
