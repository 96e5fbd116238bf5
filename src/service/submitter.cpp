#include "service/submitter.hpp"

#include "model/envelope.hpp"
#include "pipeline/ingest/intents.hpp"
#include "service/metrics.hpp"

namespace starflow {
namespace {

constexpr std::size_t kWaitingBytes = std::size_t{16} << 20U;
constexpr std::size_t kBytesOfARequest = 2048;

}  // namespace

void require_ready(const Env& env) {
  if (!env.store.ready()) throw Unavailable("the store cannot take writes now");
  if (!env.bus.ready()) throw Unavailable("the bus cannot take messages now");
}

Submitter::Submitter(const Env& env) : env_(env), requests_(kWaitingBytes) {
  thread_ = std::thread([this] {
    for (auto requests = requests_.take(); !requests.empty(); requests = requests_.take())
      commit(std::move(requests));
  });
}

Submitter::~Submitter() {
  requests_.close();
  thread_.join();
  answerer_.stop();
  answer();
}

bool Submitter::try_submit(Item item, Done done) {
  const std::size_t weight = std::max(item.source.body.size(), footprint(item.document)) + kBytesOfARequest;
  prepare(env_.store.preparer(), item);
  return requests_.try_push({std::move(item), std::move(done)}, weight);
}

void Submitter::commit(std::vector<Request> requests) {
  std::vector<Item> items;
  items.reserve(requests.size());
  for (auto& request : requests) items.push_back(std::move(request.item));
  for (auto request = requests.begin(); !items.empty();) {
    Batch batch;
    try {
      require_ready(env_);
      const StageTimer timer(env_, stage::kIngest);
      const auto end = items.begin() + static_cast<std::ptrdiff_t>(count_fitting(env_.store, items));
      batch.items.assign(std::make_move_iterator(items.begin()), std::make_move_iterator(end));
      items.erase(items.begin(), end);
      batch.outcomes = submit(env_, batch.items);
    } catch (const std::exception& error) {
      batch.outage = error.what();
      if (batch.items.empty()) batch.items.swap(items);
    }
    while (batch.dones.size() < batch.items.size()) batch.dones.push_back(std::move((request++)->done));
    committed_.push(std::move(batch));
    answerer_.wake();
  }
}

void Submitter::answer() {
  for (const auto& [items, dones, outcomes, outage] : committed_.try_take(SIZE_MAX)) {
    for (std::size_t i = 0; i < items.size(); ++i)
      dones[i](items[i], outcomes.empty() ? nullptr : &outcomes[i], outage);
  }
}

}  // namespace starflow
