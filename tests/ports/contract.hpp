// What every back end must do. To put one under test, add a file like on_memory.cpp.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "ports/bus.hpp"
#include "ports/store.hpp"

namespace starflow {

/// Made anew for each test, and outlives what it opens.
template <class Port>
class PortFactory {
 public:
  virtual ~PortFactory() = default;
  /// Why the tests cannot run here; empty if they can.
  virtual std::string skip_reason() { return {}; }
  /// A store is opened once, and is empty. Each bus is a further connection to the same queues, as another
  /// process would have; other tests may have used that broker.
  virtual std::unique_ptr<Port> open() = 0;
};
using StoreFactory = PortFactory<Store>;
using BusFactory = PortFactory<Bus>;

template <class Port>
using MakeFactory = std::unique_ptr<PortFactory<Port>> (*)();

template <class Port, class Factory>
std::unique_ptr<PortFactory<Port>> make_factory() {
  return std::make_unique<Factory>();
}

template <class Port>
class PortContract : public testing::TestWithParam<MakeFactory<Port>> {
 protected:
  void SetUp() override {
    if (const auto reason = factory->skip_reason(); !reason.empty()) GTEST_SKIP() << reason;
    port = factory->open();
  }

  std::unique_ptr<PortFactory<Port>> factory = this->GetParam()();
  std::unique_ptr<Port> port;
};
using StoreContract = PortContract<Store>;
using BusContract = PortContract<Bus>;

}  // namespace starflow
