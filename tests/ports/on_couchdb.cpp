#include "ports/contract.hpp"
#include "support/scratch_couch.hpp"

namespace starflow {
namespace {

struct CouchStores : StoreFactory {
  std::string skip_reason() override { return ScratchCouch::skip_reason(); }
  std::unique_ptr<Store> open() override { return couch.open(); }
  ScratchCouch couch;
};

INSTANTIATE_TEST_SUITE_P(Couchdb, StoreContract, testing::Values(&make_factory<Store, CouchStores>));

}  // namespace
}  // namespace starflow
