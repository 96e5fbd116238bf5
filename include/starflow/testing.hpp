// Runs an actor as a pure function, with no server, for its tests:
//
//   auto result = starflow::test::run(whois, {{"dtype", "domain"}, {"record", "example.org"}});
//   assert(result.emitted.at(0).key == "example.org");
#pragma once

#include <algorithm>

#include "starflow/actor.hpp"

namespace starflow::test {

/// What surrounds the step. All of it is optional.
struct Given {
  /// In place of the definition's own.
  std::optional<Document> options;
  /// Found by "_id", for fetch() and document().
  std::vector<Document> stored;
  /// Everything is in scope without it.
  std::function<bool(std::string_view subject)> in_scope;
  /// The names that has_actor() knows.
  std::vector<std::string> actors;
  bool stop_requested = false;
  std::string parent_id;
  /// What related() and search() give. Without them, nothing.
  std::function<std::vector<Document>(std::string_view id, const RelatedOptions&)> related;
  std::function<std::vector<Document>(std::string_view query)> search;
};

struct Emitted {
  /// As the actor gave it: the runtime would add the envelope and lineage.
  Document document;
  std::string key;
  std::string predicate;
  /// What emit() returned: the document's own "_id", "<dtype>:<dataset>:<key>", or "<dtype>:<dataset>:#<n>".
  std::string id;
};

struct Event {
  std::string type;
  json::value details;
};

struct Told {
  std::string actor;
  Document message;
};

/// A call of found(). Only Starflow itself looks into the text, so here the call returns no ids;
/// `starflow test-actor` shows what it gives.
struct Found {
  std::string text;
  std::string predicate;
};

/// What the step did. With a failure, only the events are kept.
struct Result {
  std::vector<Emitted> emitted;
  std::vector<Document> updates;
  std::vector<Document> targets;
  std::vector<Relation> relations;
  std::vector<Event> events;
  std::vector<Told> told;
  std::optional<Failure> failure;
  std::vector<Found> found;
  /// If the actor threw RetryAfter, which also counts as a retryable `failure`.
  std::optional<std::chrono::duration<double>> retry_after;
};

namespace detail {

class Recorder final : public Context, public IndicatorContext, public GraphContext {
 public:
  Recorder(const Document& input, const Given& given, Result& result)
      : input_(input), given_(given), result_(result) {}

  const Document& input() const override { return input_; }
  const Document* document() const override {
    return own_text(input_, "dtype") == "target" ? find(text(input_, "target")) : nullptr;
  }
  std::string_view step() const override { return "test-step"; }
  std::string_view parent_id() const override { return given_.parent_id; }
  std::chrono::duration<double> timeout() const override { return std::chrono::seconds(60); }

  std::string emit(Document output, const EmitOptions& options) override {
    const std::string dtype = own_text(output, "dtype");
    if (dtype.empty()) throw Failure::permanent("an emitted document needs a dtype");
    const std::string dataset =
        own_text(output, "dataset", own_text(input_, "dataset", own_text(subject(), "dataset", "default")));
    const std::string name =
        options.key.empty() ? '#' + std::to_string(result_.emitted.size() + 1) : options.key;
    std::string id = own_text(output, "_id", dtype + ':' + dataset + ':' + name);
    result_.emitted.push_back(
        {std::move(output), options.key, options.predicate.empty() ? "derived-from" : options.predicate, id});
    return id;
  }
  std::vector<std::string> emit_found(std::string_view text, std::string_view predicate) override {
    result_.found.push_back({std::string(text), std::string(predicate)});
    return {};
  }
  void update(Document patch) override {
    for (const std::string_view name : {"_id", "dtype"}) {
      if (const auto* value = subject().if_contains(name)) patch.emplace(name, *value);
    }
    result_.updates.push_back(std::move(patch));
  }
  void target(Document target) override { result_.targets.push_back(std::move(target)); }
  void relate(const Relation& relation) override { result_.relations.push_back(relation); }
  void event(std::string_view type, json::value details) override {
    result_.events.push_back({std::string(type), std::move(details)});
  }
  void tell(std::string_view actor, Document message) override {
    result_.told.push_back({std::string(actor), std::move(message)});
  }

  bool has_actor(std::string_view name) const override {
    return std::ranges::find(given_.actors, name) != given_.actors.end();
  }
  std::optional<Document> fetch(std::string_view id) override {
    if (const auto* found = find(id)) return *found;
    return std::nullopt;
  }
  std::vector<Document> find_related(std::string_view id, const RelatedOptions& options) override {
    return given_.related ? given_.related(id, options) : std::vector<Document>();
  }
  std::vector<Document> find_matches(std::string_view query, std::size_t /*limit*/) override {
    return given_.search ? given_.search(query) : std::vector<Document>();
  }
  bool in_scope(std::string_view subject) const override {
    return !given_.in_scope || given_.in_scope(subject);
  }
  bool stop_requested() const override { return given_.stop_requested; }

 private:
  /// The envelope is at the top level in both generations.
  static std::string own_text(const Document& document, std::string_view name,
                              const std::string& fallback = {}) {
    const auto* value = document.if_contains(name);
    return value != nullptr && value->is_string() ? std::string(value->get_string()) : fallback;
  }

  const Document& subject() const { return document() != nullptr ? *document() : input_; }

  const Document* find(std::string_view id) const {
    for (const auto& stored : given_.stored) {
      if (!id.empty() && own_text(stored, "_id") == id) return &stored;
    }
    return nullptr;
  }

  const Document& input_;
  const Given& given_;
  Result& result_;
};

}  // namespace detail

/// One step of an instance that the caller keeps, to test what it remembers between messages.
inline Result run(Actor& actor, const Document& input, const Given& given = {}) {
  Result result;
  detail::Recorder step(input, given, result);
  try {
    actor.receive(step);
    return result;
  } catch (const Failure& failure) {
    result.failure = failure;
  } catch (const RetryAfter& pause) {
    result.failure = Failure::retryable(pause.what());
    result.retry_after = pause.wait();
  } catch (const std::exception& error) {
    result.failure = Failure::retryable(error.what());
  }
  Result failed;
  failed.events = std::move(result.events);
  failed.failure = result.failure;
  failed.retry_after = result.retry_after;
  return failed;
}

/// One step of a new instance. What `create` throws is passed on.
inline Result run(const ActorDefinition& definition, const Document& input, const Given& given = {}) {
  return run(*definition.create(given.options.value_or(definition.options)), input, given);
}

}  // namespace starflow::test
