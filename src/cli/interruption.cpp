#include "cli/interruption.hpp"

#include <csignal>
#include <cstdlib>
#include <thread>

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

}  // namespace starflow::cli
