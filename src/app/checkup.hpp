// What `starflow doctor` finds out about a config. It stores nothing, and asks no outside source.
#pragma once

#include <functional>

#include "app/app.hpp"

namespace starflow {

struct Finding {
  /// With a `problem`, Starflow would not start, or its work would fail.
  enum class Status { ok, warning, problem };
  std::string subject;
  Status status = Status::ok;
  std::string message;
  /// Empty if all is well.
  std::string advice;
};

/// Goes on after a problem, so that one run shows them all.
class Checkup {
 public:
  /// `check` fills in a finding. What it throws is a problem, for which `advice` is given.
  void run(std::string subject, std::string advice, const std::function<void(Finding&)>& check);

  /// Gives the App if the store is there and needs no upgrade.
  std::unique_ptr<App> check_back_ends(const Config& config);
  void check_disk(const Config& config);
  /// `app` may be null. With it, pauses and used-up quotas are found too.
  void check_actors(const Config& config, const App* app);

  const std::vector<Finding>& findings() const { return findings_; }

 private:
  std::vector<Finding> findings_;
};

void warn(Finding& finding, std::string message, std::string advice);

}  // namespace starflow
