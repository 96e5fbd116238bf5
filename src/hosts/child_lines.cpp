#include "hosts/child_lines.hpp"

#include <fmt/core.h>

#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::chrono::milliseconds kStopCheckInterval{25};
constexpr std::chrono::milliseconds kExitCheckInterval{1};
// Room in a line for what surrounds its document.
constexpr std::size_t kEnvelopeBytes = 4096;

bool is_white_space(std::string_view text) {
  return text.find_first_not_of(" \t\r\n") == std::string_view::npos;
}

Child start_child(const Command& command, ErrorLog& errors) {
  try {
    return {command, errors};
  } catch (const std::system_error& error) {
    throw Failure::retryable(error.what());
  }
}

}  // namespace

ChildLines::ChildLines(const Command& command, ErrorLog& errors, std::size_t max_document_bytes)
    : errors_(errors), max_document_bytes_(max_document_bytes), child_(start_child(command, errors)) {}

std::optional<std::string_view> ChildLines::next(const Context& step) {
  while (true) {
    fail_if_stopped(step);
    const std::size_t feed = output_.find('\n', searched_);
    searched_ = std::min(feed, output_.size());
    const std::string_view line = std::string_view(output_).substr(taken_, searched_ - taken_);
    if (line.size() > max_document_bytes_ + kEnvelopeBytes) {
      fail(fmt::format("wrote a line over the limit of {} bytes (max_document_bytes): {}",
                       max_document_bytes_, printable(line)));
    }
    if (feed != std::string::npos) {
      taken_ = ++searched_;
      if (!is_white_space(line)) return line;
    } else if (child_.output_ended()) {
      taken_ = searched_;
      return is_white_space(line) ? std::nullopt : std::optional(line);
    } else {
      read_more(kStopCheckInterval);
    }
  }
}

std::string_view ChildLines::stray_output() {
  read_more(std::chrono::milliseconds(0));
  return is_white_space(output_) ? std::string_view() : output_;
}

// Reads on meanwhile, so that a full pipe does not hold the child up.
bool ChildLines::await_exit(const std::function<bool()>& give_up) {
  std::string unwanted;
  while (!child_.has_exited()) {
    if (give_up()) return false;
    child_.exchange(kExitCheckInterval, unwanted);
    unwanted.clear();
  }
  return true;
}

void ChildLines::fail_if_stopped(const Context& step) {
  if (step.stop_requested()) fail("was stopped before it finished the step");
}

void ChildLines::fail(const std::string& cause) {
  child_.kill();
  std::string message = "the process " + cause;
  if (!errors_.last_line().empty())
    message += "; its standard error ends: " + printable(errors_.last_line(), 400);
  throw Failure::retryable(message);
}

void ChildLines::read_more(std::chrono::milliseconds patience) {
  output_.erase(0, taken_);
  searched_ -= taken_;
  taken_ = 0;
  child_.exchange(patience, output_);
}

}  // namespace starflow
