#include "hosts/error_log.hpp"

#include <fmt/core.h>

#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow {

void ErrorLog::append(std::string_view bytes) {
  for (const char byte : bytes) {
    if (byte == '\n' || byte == '\r') {
      end_line();
    } else if (line_.size() <= kMaxLineBytes) {
      line_ += byte;
    }
  }
}

void ErrorLog::flush() {
  end_line();
  report_left_out();
}

void ErrorLog::end_line() {
  if (line_.find_first_not_of(" \t") != std::string::npos) {
    last_line_ = line_;
    if (const auto now = std::chrono::steady_clock::now(); now - second_began_ >= std::chrono::seconds(1)) {
      report_left_out();
      second_began_ = now;
      logged_ = 0;
    }
    if (logged_ < kLinesPerSecond) {
      ++logged_;
      log::info(fmt::format("{}: {}", name_, printable(line_, kMaxLineBytes)));
    } else {
      ++left_out_;
    }
  }
  line_.clear();
}

void ErrorLog::report_left_out() {
  if (left_out_ > 0) log::info(fmt::format("{}: {} lines of standard error left out", name_, left_out_));
  left_out_ = 0;
}

}  // namespace starflow
