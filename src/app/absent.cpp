#include "app/absent.hpp"

#include "model/error.hpp"

namespace starflow {
namespace {

class AbsentBus final : public Bus {
 public:
  explicit AbsentBus(std::string advice) : advice_(std::move(advice)) {}
  bool shared() const override { return true; }
  void declare(const QueueSpec& /*queue*/) override { throw UsageError(advice_); }
  std::vector<bool> publish(std::span<const Message> /*messages*/) override { throw UsageError(advice_); }
  std::vector<Delivery> receive(const std::string& /*queue*/, std::size_t /*max*/,
                                std::chrono::milliseconds /*wait*/) override {
    return {};
  }
  void ack(const std::string& /*queue*/, std::span<const std::uint64_t> /*tags*/) override {}
  std::size_t backlog(const std::string& /*queue*/) override { return 0; }
  bool leads(const std::string& /*role*/) override { return false; }
  bool ready() override { return false; }
  void stop_receiving() override {}

 private:
  std::string advice_;
};

class AbsentStore final : public Store {
 public:
  explicit AbsentStore(std::string advice) : advice_(std::move(advice)) {}
  std::vector<std::optional<Record>> get(Table /*table*/, std::span<const std::string> ids) override {
    return std::vector<std::optional<Record>>(ids.size());
  }
  std::vector<Written> put(Table /*table*/, std::span<const Write> /*writes*/) override {
    throw UsageError(advice_);
  }
  Page list(const Query& /*query*/) override { throw UsageError(advice_); }
  std::size_t count_fitting(Table /*table*/, std::span<const std::string> /*ids*/) override {
    throw UsageError(advice_);
  }
  void find(Table /*table*/, By /*by*/, std::span<const std::string> /*keys*/,
            const IdVisitor& /*visit*/) override {
    throw UsageError(advice_);
  }
  std::vector<std::string> lists(Table /*table*/) override { return {}; }
  Changes changes(Table /*table*/, const std::string& /*after*/, std::size_t /*limit*/) override {
    throw UsageError(advice_);
  }
  std::vector<Counts> tally(std::span<const std::string> /*traces*/) override { throw UsageError(advice_); }
  bool ready() override { return false; }

 private:
  std::string advice_;
};

}  // namespace

std::unique_ptr<Bus> absent_bus(std::string advice) { return std::make_unique<AbsentBus>(std::move(advice)); }
std::unique_ptr<Store> absent_store(std::string advice) {
  return std::make_unique<AbsentStore>(std::move(advice));
}

}  // namespace starflow
