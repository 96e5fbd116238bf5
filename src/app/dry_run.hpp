#pragma once

#include <map>

#include "app/config.hpp"
#include "app/scratch_graph.hpp"
#include "hosts/host.hpp"
#include "hosts/mailbox.hpp"
#include "items/item.hpp"
#include "net/web_client.hpp"

namespace starflow {

/// Runs one actor as a server would, with no store or bus behind it.
class DryRun {
 public:
  /// `stored` stands in for the store, and `replies`, if there are any, for the network. `config` must
  /// outlive this. Throws UsageError.
  DryRun(const Config& config, std::string_view actor, std::vector<Document> stored,
         const std::vector<WebReply>& replies = {});

  /// One attempt at one step, as records. The first member of each names its kind: "input" with the input's
  /// id; "emit", "relate", "update", "target", "tell" or "event" with the finished document; "request",
  /// "left_out", "stopped" or "error". Throws Invalid if ingest would refuse the input.
  std::vector<Document> step(Document input);

 private:
  void host_actor(const std::vector<WebReply>& replies);
  Item admit(Document input) const;
  std::optional<Document> fetch(std::string_view id) const;
  void warn_unless_taken(const Document& input) const;

  const Settings& settings_;
  LocalActor actor_;
  Registry actors_;
  SystemClock clock_;
  std::map<std::string, Document, std::less<>> stored_;
  std::unique_ptr<GraphReader> graph_ = scratch_graph(stored_);
  /// Those of the step under way.
  std::vector<Document> requests_;
  Mailbox<std::shared_ptr<Task>> finished_{1};
  std::unique_ptr<Runtime> host_;
};

}  // namespace starflow
