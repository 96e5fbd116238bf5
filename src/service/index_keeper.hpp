#pragma once

#include <thread>

#include "graph/graph.hpp"
#include "hosts/signal.hpp"
#include "service/activity.hpp"

namespace starflow {

/// Keeps a server's search index near its store, so that a question seldom waits for it.
class IndexKeeper {
 public:
  IndexKeeper(const Env& env, const Activity& activity, search::Index& index)
      : env_(env), activity_(activity), index_(index) {}
  IndexKeeper(const IndexKeeper&) = delete;
  IndexKeeper& operator=(const IndexKeeper&) = delete;
  ~IndexKeeper() { stop(); }

  void start();
  /// Also ends the waits of questions.
  void stop() { stopping_.raise(); }
  /// For one request, which waits for the index only so long.
  Graph graph() const;

 private:
  void keep();

  const Env& env_;
  const Activity& activity_;
  search::Index& index_;
  Signal stopping_;
  std::jthread thread_;
};

}  // namespace starflow
