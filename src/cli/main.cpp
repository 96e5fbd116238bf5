#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/naming.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "hosts/actor_host.hpp"
#include "model/error.hpp"
#include "ports/log.hpp"

namespace starflow::cli {
namespace {

int run_program(int argc, char** argv) {
  try {
    const int code = parse_and_run(all_commands(), shared_options(), argc, argv);
    flush_output();
    return code;
  } catch (const OutputClosed&) {
    return kComplete;
  } catch (const PointedError& error) {
    log::error(error.what());
    std::fputs(error.pointer.c_str(), stderr);
    return kUsage;
  } catch (const UsageError& error) {
    log::error(error.what());
    return kUsage;
  } catch (const std::exception& error) {
    log::error(error.what());
    return kFailed;
  }
}

}  // namespace
}  // namespace starflow::cli

int main(int argc, char** argv) {
  // A closed pipe and a file at its size limit are errors to handle, not reasons to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const int code = starflow::cli::run_program(argc, argv);
  if (starflow::ActorHost::has_stray_threads()) std::_Exit(code);
  return code;
}
