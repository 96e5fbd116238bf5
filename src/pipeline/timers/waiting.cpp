#include "pipeline/timers/waiting.hpp"

#include "pipeline/records/ticket.hpp"

namespace starflow {
namespace {

Page first_waiting(Store& store, std::string_view actor, std::size_t most) {
  return store.list({.table = Table::steps, .list = std::string(kWaitingFor).append(actor), .limit = most});
}

}  // namespace

std::vector<std::string> actors_waited_for(Store& store) {
  std::vector<std::string> actors;
  for (const std::string& list : store.lists(Table::steps)) {
    if (list.starts_with(kWaitingFor)) actors.push_back(list.substr(kWaitingFor.size()));
  }
  return actors;
}

std::size_t count_waiting(Store& store, std::string_view actor, std::size_t most) {
  return first_waiting(store, actor, most).records.size();
}

void release_waiting(const Env& env, std::string_view actor, std::size_t most) {
  env.store.transaction([&] {
    Page page = first_waiting(env.store, actor, most);
    auto steps = map_to(page.records, [](Record& record) { return Step::from_record(std::move(record)); });
    std::erase_if(steps, [](const Step& step) { return !step.waits; });
    save_steps(env, map_to(steps, [](Step& step) { return step.become(StepState::open), &step; }));
  });
}

}  // namespace starflow
