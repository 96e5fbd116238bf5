// The embedded back end: a store and a bus in one SQLite file, which several processes may open at once.
#pragma once

#include <filesystem>
#include <memory>

#include "ports/bus.hpp"
#include "ports/store.hpp"

namespace starflow {

/// The bus's calls join the store's transactions. The two may be destroyed in either order.
struct Embedded {
  std::unique_ptr<Store> store;
  std::unique_ptr<Bus> bus;
};

/// Makes the folder if it is missing. Throws UsageError if it is not writable or holds another format.
Embedded open_embedded(const std::filesystem::path& data);

/// For use beside another bus, so not atomic: each `put` is a transaction of its own.
std::unique_ptr<Store> open_sqlite_store(const std::filesystem::path& data);

/// Makes and upgrades nothing. Throws UsageError for a file that cannot be read, or holds another format.
StoreState look_at_sqlite_store(const std::filesystem::path& data);

}  // namespace starflow
