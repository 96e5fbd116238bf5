// What a C++ actor is, and what it can do.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "starflow/document.hpp"

namespace starflow {

/// Thrown by an actor to fail its step. Any other exception counts as a failure worth retrying.
class Failure : public std::runtime_error {
 public:
  static Failure permanent(const std::string& message) { return {message, false}; }
  static Failure retryable(const std::string& message) { return {message, true}; }
  bool retry() const { return retry_; }

 private:
  Failure(const std::string& message, bool retry) : std::runtime_error(message), retry_(retry) {}
  bool retry_;
};

/// Thrown by an actor that a service has told to wait. The whole actor pauses for that long, and the step is
/// then run again at the cost of no attempt.
class RetryAfter : public std::runtime_error {
 public:
  RetryAfter(const std::string& message, std::chrono::duration<double> wait)
      : std::runtime_error(message), wait_(wait) {}
  std::chrono::duration<double> wait() const { return wait_; }

 private:
  std::chrono::duration<double> wait_;
};

struct EmitOptions {
  /// Names the entity within its dtype and dataset, so that finding it twice gives one document.
  std::string key{};
  /// Of the relation from the input to the output; "derived-from" when empty.
  std::string predicate{};
};

struct Relation {
  std::string source;
  std::string target;
  std::string predicate;
  std::string note;
};

struct RelatedOptions {
  /// Each is any when empty. Several go with commas between.
  std::string predicate{};
  std::string dtype{};
  /// "in", "out", or empty for both.
  std::string direction{};
  std::size_t depth = 1;
  std::size_t limit = 100;
};

// Calls that are newer than Context. They stand apart so that plugins which were built without them keep
// working.
class GraphContext {
 public:
  virtual ~GraphContext() = default;
  virtual std::vector<Document> find_related(std::string_view id, const RelatedOptions& options) = 0;
  virtual std::vector<Document> find_matches(std::string_view query, std::size_t limit) = 0;
};

class IndicatorContext {
 public:
  virtual ~IndicatorContext() = default;
  virtual std::vector<std::string> emit_found(std::string_view text, std::string_view predicate) = 0;
};

/// One step: an input, and a place for what is derived from it. Valid only during Actor::receive, on its
/// thread. Outputs take effect together when receive returns; if it throws, only the events do.
/// An output that is not valid throws a permanent Failure.
class Context {
 public:
  virtual ~Context() = default;

  /// The document or target to work on.
  virtual const Document& input() const = 0;
  /// The stored document that a target names by its id, or null.
  virtual const Document* document() const = 0;
  /// The same on every attempt: an idempotency key for outside effects.
  virtual std::string_view step() const = 0;
  /// The input of the step by which this trace came to the input; empty at a root. The input's own lineage
  /// tells only how it was first found.
  virtual std::string_view parent_id() const = 0;
  /// How long the step may take in all.
  virtual std::chrono::duration<double> timeout() const = 0;

  /// Returns the output's id, which is empty if the output is past max_fanout and left out.
  std::string emit(Document output) { return emit(std::move(output), {}); }
  virtual std::string emit(Document output, const EmitOptions& options) = 0;
  /// Emits each domain, address, network, URL, email address, hash and CVE in the text, normalised, and
  /// returns their ids.
  std::vector<std::string> found(std::string_view text, std::string_view predicate = {}) {
    return newer<IndicatorContext>().emit_found(text, predicate);
  }
  /// "_id" and "dtype" default to the input's, or to those of the document that a target names.
  virtual void update(Document patch) = 0;
  virtual void target(Document target) = 0;
  virtual void relate(const Relation& relation) = 0;
  virtual void event(std::string_view type, json::value details) = 0;
  /// Hands a message to one local actor, as a step of this trace. It is not stored as a document.
  virtual void tell(std::string_view actor, Document message) = 0;

  virtual bool has_actor(std::string_view name) const = 0;
  virtual std::optional<Document> fetch(std::string_view id) = 0;
  /// Stored documents around an id, or a value of the step's dataset, the nearest first. As with `fetch`, the
  /// step's own outputs are not yet among them.
  std::vector<Document> related(std::string_view id, const RelatedOptions& options = {}) {
    return newer<GraphContext>().find_related(id, options);
  }
  /// Stored documents that match a query, as `starflow search` takes it.
  std::vector<Document> search(std::string_view query, std::size_t limit = 100) {
    return newer<GraphContext>().find_matches(query, limit);
  }
  /// Whether the trace's scope admits a domain, address or URL.
  virtual bool in_scope(std::string_view subject) const = 0;
  /// True once the step has timed out, its trace is cancelled or the server is stopping: give up soon.
  virtual bool stop_requested() const = 0;

 private:
  template <class Calls>
  Calls& newer() {
    if (auto* calls = dynamic_cast<Calls*>(this)) return *calls;
    throw Failure::permanent("this actor needs a newer Starflow");
  }
};

/// An instance gets one message at a time. An actor with `concurrency` N has N instances.
class Actor {
 public:
  virtual ~Actor() = default;
  virtual void receive(Context& step) = 0;
};

/// An actor's name, its subscriptions and its defaults. The config file can override all but `create`.
struct ActorDefinition {
  std::string name;
  /// Makes one instance, given the config's `options`. Throws, naming the cause, if they are wrong.
  std::function<std::unique_ptr<Actor>(const Document& options)> create;
  /// Topic patterns under "documents.", such as "new.domain". An actor always takes its own targets.
  std::vector<std::string> on;
  /// Narrows `on`. Called from several threads.
  std::function<bool(const Document&)> where;
  bool enabled = true;
  /// May run again on what descends from its own output.
  bool repeatable = false;
  /// Marks all that it emits as transient.
  bool transient = false;
  unsigned concurrency = 1;
  /// Invocations a second; 0 is no limit.
  double rate = 0;
  std::chrono::duration<double> timeout{60};
  Document options;
};

/// A `create` for an actor that is one function, and has no options.
inline auto from_function(std::function<void(Context&)> function) {
  struct FunctionActor final : Actor {
    std::function<void(Context&)> function;
    void receive(Context& step) override { function(step); }
  };
  return [function = std::move(function)](const Document& /*options*/) -> std::unique_ptr<Actor> {
    auto actor = std::make_unique<FunctionActor>();
    actor->function = function;
    return actor;
  };
}

}  // namespace starflow
