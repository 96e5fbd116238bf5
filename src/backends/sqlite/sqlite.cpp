#include "backends/sqlite/sqlite.hpp"

#include "backends/sqlite/embedded_bus.hpp"
#include "backends/sqlite/format.hpp"
#include "backends/sqlite/sqlite_store.hpp"

namespace starflow {

Embedded open_embedded(const std::filesystem::path& data) {
  const auto database = std::make_shared<sqlite::Database>(data);
  Embedded embedded;
  embedded.store = std::make_unique<sqlite::SqliteStore>(database, /*atomic=*/true);
  embedded.bus = std::make_unique<sqlite::EmbeddedBus>(database);
  return embedded;
}

std::unique_ptr<Store> open_sqlite_store(const std::filesystem::path& data) {
  return std::make_unique<sqlite::SqliteStore>(std::make_shared<sqlite::Database>(data), /*atomic=*/false);
}

StoreState look_at_sqlite_store(const std::filesystem::path& data) {
  const auto file = std::filesystem::absolute(data / "starflow.db");
  if (!std::filesystem::exists(file)) return StoreState::absent;
  sqlite::Connection connection(file);
  const StoreState state = sqlite::state_of(connection, file);
  return sqlite::is_upgrading(connection) ? StoreState::outdated : state;
}

}  // namespace starflow
