#include "process/process_actor.hpp"

#include <fmt/core.h>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "process/child.hpp"
#include "process/protocol.hpp"

namespace starflow {
namespace {

constexpr std::chrono::milliseconds kStopCheckInterval{25};
constexpr std::chrono::milliseconds kExitCheckInterval{2};
constexpr std::chrono::milliseconds kTimeToExit{1000};
// Room in a line for what surrounds its document.
constexpr std::size_t kEnvelopeBytes = 4096;

bool is_white_space(std::string_view text) {
  return text.find_first_not_of(" \t\r\n") == std::string_view::npos;
}

class ProcessActor final : public Actor {
 public:
  ProcessActor(ProcessSpec spec, const Document& options)
      : spec_(std::move(spec)),
        command_(find_command(spec_.command, spec_.folder)),
        options_(to_json(options)),
        errors_(spec_.name) {}
  ProcessActor(const ProcessActor&) = delete;
  ProcessActor& operator=(const ProcessActor&) = delete;

  ~ProcessActor() override {
    if (!child_) return;
    child_->close_input();
    await_exit(nullptr);
  }

  void receive(Context& step) override {
    const std::string request = step_line(step, options_);
    Ending ending;
    try {
      if (child_ && is_idle()) ending = converse(step, request, true);
      if (!ending.ends_step) {
        start_child();
        ending = converse(step, request, false);
      }
    } catch (...) {
      child_.reset();
      throw;
    }
    if (ending.failure) throw Failure(*ending.failure);
  }

 private:
  void start_child() {
    child_.reset();
    output_.clear();
    taken_ = searched_ = 0;
    try {
      child_ = std::make_unique<Child>(command_, errors_);
    } catch (const std::system_error& error) {
      throw Failure::retryable(error.what());
    }
  }

  // Whether the child is still there, and has said nothing since its last step.
  bool is_idle() {
    read_more(std::chrono::milliseconds(0));
    if (is_white_space(output_)) return !child_->output_ended();
    warn_of_stray_output(output_);
    return false;
  }

  // The ending ends the step, unless a `reused` child turns out not to have read the request.
  Ending converse(Context& step, std::string_view request, bool reused) {
    errors_.forget_last_line();
    child_->send(request);
    std::size_t unread = request.size();
    while (true) {
      const auto line = next_line(step);
      if (unread > 0) unread = child_->unread_input();
      if (reused && unread >= request.size()) {
        if (line) warn_of_stray_output(*line);
        return {};
      }
      if (!line) fail_for_exit(step);
      Ending ending = apply(*line, step);
      if (!ending.ends_step) continue;
      // It would take the rest of this request for the next one.
      if (unread > 0) child_.reset();
      return ending;
    }
  }

  Ending apply(std::string_view line, Context& step) {
    try {
      return apply_line(line, spec_.limits.max_nesting, step);
    } catch (const ProtocolError& error) {
      fail(fmt::format("wrote a line that is not the protocol ({}): {}", error.what(), printable(line)));
    }
  }

  // The next line that is not blank, valid until more is read. Empty at the end of the output.
  std::optional<std::string_view> next_line(const Context& step) {
    while (true) {
      fail_if_stopped(step);
      const std::size_t feed = output_.find('\n', searched_);
      searched_ = std::min(feed, output_.size());
      const std::string_view line = std::string_view(output_).substr(taken_, searched_ - taken_);
      if (line.size() > spec_.limits.max_document_bytes + kEnvelopeBytes) {
        fail(fmt::format("wrote a line over the limit of {} bytes (max_document_bytes): {}",
                         spec_.limits.max_document_bytes, printable(line)));
      }
      if (feed != std::string::npos) {
        taken_ = ++searched_;
        if (!is_white_space(line)) return line;
      } else if (child_->output_ended()) {
        taken_ = searched_;
        return is_white_space(line) ? std::nullopt : std::optional(line);
      } else {
        read_more(kStopCheckInterval);
      }
    }
  }

  void read_more(std::chrono::milliseconds patience) {
    output_.erase(0, taken_);
    searched_ -= taken_;
    taken_ = 0;
    child_->exchange(patience, output_);
  }

  // Reads on meanwhile, so that a full pipe does not hold the child up.
  bool await_exit(const Context* step) {
    const auto deadline = std::chrono::steady_clock::now() + kTimeToExit;
    std::string unwanted;
    while (!child_->has_exited()) {
      if (std::chrono::steady_clock::now() > deadline || (step != nullptr && step->stop_requested()))
        return false;
      child_->exchange(kExitCheckInterval, unwanted);
      unwanted.clear();
    }
    return true;
  }

  void fail_if_stopped(const Context& step) {
    if (step.stop_requested()) fail("was stopped before it finished the step");
  }

  [[noreturn]] void fail_for_exit(const Context& step) {
    if (await_exit(&step)) fail(describe_wait_status(child_->kill()) + " before it finished the step");
    fail_if_stopped(step);
    fail("closed its standard output before it finished the step");
  }

  [[noreturn]] void fail(const std::string& cause) {
    child_->kill();
    std::string message = "the process " + cause;
    if (!errors_.last_line().empty())
      message += "; its standard error ends: " + printable(errors_.last_line(), 400);
    throw Failure::retryable(message);
  }

  void warn_of_stray_output(std::string_view output) const {
    log::warning(fmt::format("{}: restarting the process, which wrote outside a step: {}", spec_.name,
                             printable(output)));
  }

  ProcessSpec spec_;
  Command command_;
  std::string options_;
  ErrorLog errors_;
  std::unique_ptr<Child> child_;
  std::string output_;
  // How much of output_ has been handed out as lines, and how much is known to hold no further line feed.
  std::size_t taken_ = 0;
  std::size_t searched_ = 0;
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

}  // namespace starflow
