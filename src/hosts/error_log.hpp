#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace starflow {

/// Passes a child's standard error to the log, bounded in line length and in lines a second.
class ErrorLog {
 public:
  static constexpr std::size_t kMaxLineBytes = 1000;
  static constexpr std::size_t kLinesPerSecond = 100;

  explicit ErrorLog(std::string name) : name_(std::move(name)) {}

  void append(std::string_view bytes);
  /// Logs an unfinished line, and how many lines were left out.
  void flush();
  /// The last line that was not blank, logged or not.
  const std::string& last_line() const { return last_line_; }
  void forget_last_line() { last_line_.clear(); }

 private:
  void end_line();
  void report_left_out();

  std::string name_;
  std::string line_;
  std::string last_line_;
  std::chrono::steady_clock::time_point second_began_;
  std::size_t logged_ = 0;
  std::size_t left_out_ = 0;
};

}  // namespace starflow
