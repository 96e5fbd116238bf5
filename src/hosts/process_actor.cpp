#include "hosts/process_actor.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "hosts/child_lines.hpp"
#include "hosts/protocol.hpp"
#include "hosts/python_helper.hpp"
#include "model/actor_keys.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

constexpr std::chrono::milliseconds kTimeToExit{1000};
constexpr std::chrono::seconds kTimeToStart{10};
constexpr std::size_t kMostUnreadAnswers = std::size_t{16} << 20U;

Command actor_command(const ProcessSpec& spec) {
  Command command = find_command(spec.command, spec.folder);
  const char* inherited = std::getenv("PYTHONPATH");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  std::string python_path = inherited != nullptr ? inherited : "";
  if (!python_path.empty()) python_path += ':';
  command.key_variable = key_variable(spec.name);
  command.variables = {"STARFLOW_ACTOR=" + spec.name, "PYTHONPATH=" + python_path + python_helper_path()};
  return command;
}

// What the child says as it fails within `patience`. Empty if it runs on, or exits with status 0.
std::string early_failure(const ProcessSpec& spec, std::chrono::nanoseconds patience, bool close_input) {
  ErrorLog errors(spec.name);
  ChildLines lines(actor_command(spec), errors, spec.limits.max_document_bytes);
  if (close_input) lines.child().close_input();
  const auto deadline = std::chrono::steady_clock::now() + patience;
  if (!lines.await_exit([&] { return std::chrono::steady_clock::now() > deadline; })) return {};
  const int status = lines.child().kill();
  if (status == 0) return {};
  return describe_wait_status(status) +
         (errors.last_line().empty() ? "" : ": " + printable(errors.last_line(), 400));
}

class ProcessActor final : public Actor {
 public:
  ProcessActor(ProcessSpec spec, const Document& options)
      : spec_(std::move(spec)),
        command_(actor_command(spec_)),
        options_(to_json(options)),
        errors_(spec_.name) {}
  ProcessActor(const ProcessActor&) = delete;
  ProcessActor& operator=(const ProcessActor&) = delete;

  ~ProcessActor() override {
    if (!lines_) return;
    lines_->child().close_input();
    await_exit(nullptr);
  }

  void receive(Context& step) override {
    const std::string request = step_line(step, options_);
    Ending ending;
    try {
      if (lines_ && is_idle()) ending = converse(step, request, true);
      if (!ending.ends_step) {
        lines_.reset();
        lines_ = std::make_unique<ChildLines>(command_, errors_, spec_.limits.max_document_bytes);
        ending = converse(step, request, false);
      }
    } catch (...) {
      lines_.reset();
      throw;
    }
    if (ending.pause) throw RetryAfter(*ending.pause);
    if (ending.failure) throw Failure(*ending.failure);
  }

 private:
  // Whether the child is still there, and has said nothing since its last step.
  bool is_idle() {
    const std::string_view stray = lines_->stray_output();
    if (stray.empty()) return !lines_->child().output_ended();
    warn_of_stray_output(stray);
    return false;
  }

  // The ending ends the step, unless a `reused` child turns out not to have read the request.
  Ending converse(Context& step, std::string_view request, bool reused) {
    errors_.forget_last_line();
    lines_->child().send(request);
    std::size_t unread = request.size();
    while (true) {
      const auto line = lines_->next(step);
      if (unread > 0) unread = lines_->child().unread_input();
      if (reused && unread >= request.size()) {
        if (line) warn_of_stray_output(*line);
        return {};
      }
      if (!line) fail_for_exit(step);
      Ending ending = apply(*line, step);
      if (!ending.answer.empty()) {
        if (lines_->child().unread_input() > kMostUnreadAnswers)
          lines_->fail("goes on asking, and does not read the answers");
        lines_->child().send(ending.answer);
        unread = ending.answer.size();
        reused = false;
      }
      if (!ending.ends_step) continue;
      // It would take the rest of this request for the next one.
      if (unread > 0) lines_.reset();
      return ending;
    }
  }

  Ending apply(std::string_view line, Context& step) {
    try {
      return apply_line(line, spec_.limits.max_nesting, step);
    } catch (const ProtocolError& error) {
      lines_->fail(
          fmt::format("wrote a line that is not the protocol ({}): {}", error.what(), printable(line)));
    }
  }

  bool await_exit(const Context* step) {
    const auto deadline = std::chrono::steady_clock::now() + kTimeToExit;
    return lines_->await_exit([&] {
      return std::chrono::steady_clock::now() > deadline || (step != nullptr && step->stop_requested());
    });
  }

  [[noreturn]] void fail_for_exit(const Context& step) {
    if (await_exit(&step))
      lines_->fail(describe_wait_status(lines_->child().kill()) + " before it finished the step");
    lines_->fail_if_stopped(step);
    lines_->fail("closed its standard output before it finished the step");
  }

  void warn_of_stray_output(std::string_view output) const {
    log::warning(fmt::format("{}: restarting the process, which wrote outside a step: {}", spec_.name,
                             printable(output)));
  }

  ProcessSpec spec_;
  Command command_;
  std::string options_;
  ErrorLog errors_;
  std::unique_ptr<ChildLines> lines_;
};

}  // namespace

std::unique_ptr<Actor> make_process_actor(ProcessSpec spec, const Document& options) {
  const std::string name = spec.name;
  try {
    return std::make_unique<ProcessActor>(std::move(spec), options);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("actor {}: {}", name, error.what()));
  }
}

void try_starting(const ProcessSpec& spec) {
  const auto began = std::chrono::steady_clock::now();
  if (early_failure(spec, kTimeToStart, true).empty()) return;
  // Some programs fail only at the end of their input, which does no harm.
  const auto took = std::chrono::steady_clock::now() - began;
  if (const std::string failure = early_failure(spec, 2 * took + kTimeToExit, false); !failure.empty())
    throw UsageError("as it started, its program " + failure);
}

}  // namespace starflow
