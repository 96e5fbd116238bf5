#include "ports/publishing.hpp"

#include <thread>

#include "model/error.hpp"

namespace starflow {
namespace {

// Short, since every batch pays it for as long as a queue stays full.
constexpr std::chrono::milliseconds kFirstPause{20};

void publish_once(Bus& bus, std::span<const Message> messages, std::size_t first,
                  std::vector<Unpublished>& left) {
  try {
    if (!messages.empty()) bus.publish(messages);
  } catch (const Rejected& rejected) {
    for (const std::size_t place : rejected.places) left.push_back({first + place, rejected.what(), true});
  } catch (const TooLarge& error) {
    if (messages.size() == 1) return left.push_back({first, error.what()});
    for (std::size_t i = 0; i < messages.size(); ++i)
      publish_once(bus, messages.subspan(i, 1), first + i, left);
  }
}

}  // namespace

std::vector<Unpublished> publish_what_is_taken(Bus& bus, std::span<const Message> messages) {
  std::vector<Unpublished> left;
  publish_once(bus, messages, 0, left);
  for (int tries = 1; tries < kPublishTries; ++tries) {
    std::vector<std::size_t> places;
    std::vector<Message> again;
    for (const auto& each : left) {
      if (each.queue_is_full) again.push_back(messages[places.emplace_back(each.place)]);
    }
    if (again.empty()) break;
    std::erase_if(left, [](const Unpublished& each) { return each.queue_is_full; });
    std::this_thread::sleep_for(tries * kFirstPause);
    const std::size_t settled = left.size();
    publish_once(bus, again, 0, left);
    for (auto& each : std::span(left).subspan(settled)) each.place = places[each.place];
  }
  return left;
}

}  // namespace starflow
