#include "cli/interruption.hpp"

#include <csignal>
#include <cstdlib>
#include <thread>

#include "cli/commands.hpp"
#include "ports/log.hpp"

namespace starflow::cli {

const Signal& interruption() {
  // Never destroyed, as its thread waits for as long as the process lives.
  static const Signal* const interrupted = [] {
    auto* signal = new Signal;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread([signal, signals] {
      int number = 0;
      sigwait(&signals, &number);
      signal->raise();
      sigwait(&signals, &number);
      std::_Exit(128 + number);
    }).detach();
    return signal;
  }();
  return *interrupted;
}

void wait_to_stop(const Signal& stop) {
  while (!stop.wait_for(std::chrono::hours(1))) {
  }
  log::info("stopping");
  // A request to a back end that hangs cannot be broken off, and ending now is as safe as a kill.
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::seconds(9));
    log::warning("a back end does not answer; what is unfinished stays queued");
    std::_Exit(kComplete);
  }).detach();
}

}  // namespace starflow::cli
