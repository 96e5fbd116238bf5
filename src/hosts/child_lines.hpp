#pragma once

#include <optional>

#include "hosts/child.hpp"
#include "starflow/actor.hpp"

namespace starflow {

/// A child whose output a step reads line by line. Whatever goes wrong with it is a Failure worth retrying.
class ChildLines {
 public:
  /// `errors` must outlive it.
  ChildLines(const Command& command, ErrorLog& errors, std::size_t max_document_bytes);

  Child& child() { return child_; }
  /// The next line that is not blank, valid until more is read. Empty at the end of the output.
  std::optional<std::string_view> next(const Context& step);
  /// What the child has written since the last line, without waiting. Empty if that is only white space.
  std::string_view stray_output();
  /// Drops the child's output until it exits. False if `give_up` says so first.
  bool await_exit(const std::function<bool()>& give_up);

  void fail_if_stopped(const Context& step);
  /// Kills the child. `cause` follows the words "the process".
  [[noreturn]] void fail(const std::string& cause);

 private:
  void read_more(std::chrono::milliseconds patience);

  ErrorLog& errors_;
  std::size_t max_document_bytes_;
  Child child_;
  std::string output_;
  // How much of output_ has been handed out as lines, and how much is known to hold no further line feed.
  std::size_t taken_ = 0;
  std::size_t searched_ = 0;
};

}  // namespace starflow
