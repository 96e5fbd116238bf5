#pragma once

#include "pipeline/records/env.hpp"

namespace starflow {

/// Keeps an import's trace running while the import feeds it. If the process dies, the trace fails a minute
/// later.
class ImportTrace {
 public:
  ImportTrace(const Env& env, Lineage root) : env_(env), root_(std::move(root)) {}

  const Lineage& root() const { return root_; }
  /// Cheap, unless the last time was long ago.
  void keep_running();
  /// Without `is_whole` the trace has failed.
  void end_feeding(bool is_whole);

 private:
  void set(Millis fed_until);

  const Env& env_;
  Lineage root_;
  Millis renew_at_ = 0;
};

}  // namespace starflow
