#include "backends/sqlite/sqlite.hpp"
#include "ports/contract.hpp"
#include "support/scratch_folder.hpp"

namespace starflow {
namespace {

struct EmbeddedStores : StoreFactory {
  std::unique_ptr<Store> open() override { return open_embedded(folder.path()).store; }
  ScratchFolder folder;
};

struct EmbeddedBuses : BusFactory {
  std::unique_ptr<Bus> open() override { return open_embedded(folder.path()).bus; }
  ScratchFolder folder;
};

INSTANTIATE_TEST_SUITE_P(Sqlite, StoreContract, testing::Values(&make_factory<Store, EmbeddedStores>));
INSTANTIATE_TEST_SUITE_P(Sqlite, BusContract, testing::Values(&make_factory<Bus, EmbeddedBuses>));

}  // namespace
}  // namespace starflow
