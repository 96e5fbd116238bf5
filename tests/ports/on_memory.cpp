#include "ports/contract.hpp"
#include "support/memory_bus.hpp"
#include "support/memory_store.hpp"

namespace starflow {
namespace {

struct MemoryStores : StoreFactory {
  std::unique_ptr<Store> open() override { return std::make_unique<MemoryStore>(); }
};

struct MemoryBuses : BusFactory {
  std::unique_ptr<Bus> open() override { return std::make_unique<MemoryBus>(broker); }
  MemoryBroker broker;
};

INSTANTIATE_TEST_SUITE_P(Memory, StoreContract, testing::Values(&make_factory<Store, MemoryStores>));
INSTANTIATE_TEST_SUITE_P(Memory, BusContract, testing::Values(&make_factory<Bus, MemoryBuses>));

}  // namespace
}  // namespace starflow
