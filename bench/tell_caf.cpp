// The baseline for tell.cpp: the same, with an actor of the C++ Actor Framework.
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>
#include <chrono>
#include <cstdio>
#include <future>

int main() {
  constexpr int kMessages = 3'000'000;
  caf::actor_system_config config;
  caf::actor_system system(config);
  std::promise<void> all_received;
  int received = 0;
  const auto counter = system.spawn([&]() -> caf::behavior {
    return [&](int /*message*/) {
      if (++received == kMessages) all_received.set_value();
    };
  });

  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kMessages; ++i) caf::anon_send(counter, i);
  all_received.get_future().wait();
  std::printf("%f\n",
              kMessages / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
