// What the runtime does to an actor's outputs: ids, envelope, sources, lineage and relations.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "items/item.hpp"
#include "items/registry.hpp"
#include "items/settings.hpp"
#include "items/step_view.hpp"
#include "model/found_indicators.hpp"
#include "ports/clock.hpp"
#include "ports/graph_reader.hpp"

namespace starflow {

/// All that one invocation is given. It needs no store, so a worker or a dry run can make one too.
struct Invocation {
  const Settings& settings;
  const Registry& actors;
  const Clock& clock;
  StepView step;
  Budgets budgets;
  Document input;
  /// The stored document that a target names.
  std::optional<Document> named;
  std::function<std::optional<Document>(std::string_view)> fetch;
  /// Null where there is no store.
  GraphReader* graph = nullptr;
  /// Beside request_stop. May be null.
  const std::atomic<bool>* cancelled = nullptr;
  /// For each document and relation that it derives.
  std::function<json::storage_ptr()> storage = [] { return json::storage_ptr(); };
};

struct Derived {
  /// In the order given, each relation after its document.
  std::vector<Item> outputs;
  std::vector<Document> events;
  /// As `derived`, `looped` and `cut` in Outputs.
  std::int64_t counted = 0;
  std::int64_t looped = 0;
  std::int64_t cut = 0;
  std::size_t bytes = 0;
};

class Derivation final : public Context, public IndicatorContext, public GraphContext {
 public:
  explicit Derivation(Invocation invocation);

  const Document& input() const override { return given_.input; }
  const Document* document() const override { return given_.named ? &*given_.named : nullptr; }
  std::string_view step() const override { return step_id_; }
  std::string_view parent_id() const override { return given_.step.lineage.parent_id; }
  std::chrono::duration<double> timeout() const override;
  using Context::emit;
  std::string emit(Document output, const EmitOptions& options) override;
  std::vector<std::string> emit_found(std::string_view text, std::string_view predicate) override;
  void update(Document patch) override;
  void target(Document target) override;
  void relate(const Relation& relation) override;
  void event(std::string_view type, json::value details) override;
  void tell(std::string_view actor, Document message) override;
  bool has_actor(std::string_view name) const override;
  std::optional<Document> fetch(std::string_view id) override;
  std::vector<Document> find_related(std::string_view id, const RelatedOptions& options) override;
  std::vector<Document> find_matches(std::string_view query, std::size_t limit) override;
  bool in_scope(std::string_view subject) const override;
  bool stop_requested() const override;

  const Budgets& budgets() const { return given_.budgets; }
  void request_stop() { stop_ = true; }
  /// Whether the actor was told to give up, so that what it yielded may be only a part.
  bool was_interrupted() const { return interrupted_; }
  /// Whether it could not read the store, whatever the actor then made of that.
  bool met_outage() const { return met_outage_; }
  /// Ends the invocation. An actor that runs on past its time-out gets a Failure from any later call.
  Derived seal();

 private:
  template <class Work>
  auto guarded(const Work& work) const;
  std::vector<Document> ask(
      const std::function<std::vector<Document>(GraphReader&, const GraphReader::GiveUp&)>& question);
  /// What the step is about: the stored document that a target names, or else the input.
  const Document& subject() const { return given_.named ? *given_.named : given_.input; }
  std::string_view own_dataset() const;
  bool has_room(std::int64_t& used);
  std::string derive(Document output, const EmitOptions& options, std::string_view addressee);
  std::string id_for(const Document& output, const EmitOptions& options, std::string_view hash,
                     std::string_view addressee) const;
  void add_relation(std::string_view dataset, const Relation& relation);
  void add_event(std::string_view type, json::value details);
  void check_predicate(std::string_view predicate) const;
  void stamp(Document& output, std::string_view output_hash);
  void keep(Item item);
  std::string dtype_for_patch(std::string_view id) const;

  Invocation given_;
  std::string step_id_;
  /// The lineage of what is emitted, made at the first output.
  Document lineage_;
  std::unordered_set<std::string> transient_ids_;
  FoundIndicators found_;
  std::int64_t relations_ = 0;
  std::int64_t events_ = 0;
  Derived derived_;

  mutable std::mutex mutex_;
  bool sealed_ = false;
  std::atomic<bool> stop_ = false;
  mutable std::atomic<bool> interrupted_ = false;
  mutable std::atomic<bool> met_outage_ = false;
};

/// Gives a step's outputs the lineage that travels with them.
void attach_lineage(const StepView& step, std::span<Item> outputs);

}  // namespace starflow
