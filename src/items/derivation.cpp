#include "items/derivation.hpp"

#include <fmt/core.h>

#include "items/arrival.hpp"
#include "model/actor_keys.hpp"
#include "model/annotation.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/relation.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "ports/unavailable.hpp"

namespace starflow {
namespace {

constexpr std::string_view kDefaultPredicate = "derived-from";

// A step's outputs take effect together, so they are all in memory at once.
std::size_t most_step_bytes(const Invocation& given) {
  return std::max(2 * given.settings.limits.max_request_bytes,
                  static_cast<std::size_t>(std::min<std::int64_t>(given.budgets.max_fanout, 1 << 20)) * 4096);
}

// An actor that starts from a copy of its input would pass these on.
void drop_own_extensions(Document& document) {
  auto* extensions = document.if_contains("extensions");
  if (extensions == nullptr || !extensions->is_object()) return;
  Document& members = extensions->get_object();
  if (members.erase(kLineageKey) + members.erase(kAnnotationKey) > 0 && members.empty())
    document.stable_erase("extensions");
}

void hide_keys_in(json::value& value) {
  if (auto* text = value.if_string()) *text = without_keys(std::string(*text));
  if (auto* list = value.if_array()) std::ranges::for_each(*list, hide_keys_in);
  if (auto* object = value.if_object()) {
    for (auto& member : *object) hide_keys_in(member.value());
  }
}

// With room for what the runtime adds, and "_id" first, where people look for it.
Document with_id_first(Document output, const json::storage_ptr& storage) {
  Document document(output.size() + 7, storage);
  document.emplace("_id", "");
  for (auto& member : output) document[member.key()] = std::move(member.value());
  return document;
}

}  // namespace

Derivation::Derivation(Invocation invocation) : given_(std::move(invocation)), step_id_(given_.step.id) {}

template <class Work>
auto Derivation::guarded(const Work& work) const {
  const std::lock_guard lock(mutex_);
  if (sealed_) throw Failure::retryable("the step is over");
  try {
    return work();
  } catch (const Invalid& error) {
    throw Failure::permanent(fmt::format("an output is not valid: {}", error.what()));
  } catch (const Unavailable&) {
    met_outage_ = true;
    throw;
  }
}

std::string Derivation::emit(Document output, const EmitOptions& options) {
  return guarded([&]() -> std::string {
    if (dtype_of(output) == "actorevent") {
      json::value details = std::move(output["details"]);
      add_event(string_at(output, "eventType"), std::move(details));
      return {};
    }
    if (!is_relation(output)) return derive(std::move(output), options, {});
    const std::size_t before = derived_.outputs.size();
    auto targets = targets_of(output);
    if (targets.empty()) targets.emplace_back();
    for (const std::string_view target : targets) {
      if (!has_room(relations_)) break;
      add_relation(output.contains("dataset") ? dataset_of(output) : own_dataset(),
                   {std::string(source_of(output)), std::string(target), std::string(predicate_of(output)),
                    std::string(text(output, "note"))});
    }
    return derived_.outputs.size() == before ? "" : std::string(id_of(derived_.outputs.back().document));
  });
}

std::vector<std::string> Derivation::emit_found(std::string_view text, std::string_view predicate) {
  return found_.emit_all_in(text, predicate, *this);
}

void Derivation::target(Document target) {
  target["dtype"] = "target";
  guarded([&] { derive(std::move(target), {}, {}); });
}

void Derivation::tell(std::string_view actor, Document message) {
  message.emplace("dtype", "message");
  message["transient"] = true;
  guarded([&] {
    if (given_.actors.find(actor) == nullptr) {
      throw Invalid(fmt::format("no local actor is named \"{}\"; there are: {}", printable(actor),
                                given_.actors.names()));
    }
    derive(std::move(message), {}, actor);
  });
}

void Derivation::relate(const Relation& relation) {
  guarded([&] {
    if (has_room(relations_)) add_relation(own_dataset(), relation);
  });
}

void Derivation::event(std::string_view type, json::value details) {
  guarded([&] { add_event(type, std::move(details)); });
}

void Derivation::update(Document patch) {
  guarded([&] {
    if (!has_room(derived_.counted)) return;
    patch.emplace("_id", id_of(subject()));
    if (!patch.contains("dtype")) patch["dtype"] = dtype_for_patch(id_of(patch));
    // Else the update of what was never stored would store it.
    const bool of_input = id_of(patch) == id_of(given_.input);
    if (of_input ? is_transient(given_.input) : transient_ids_.contains(std::string(id_of(patch))))
      patch["transient"] = true;
    drop_own_extensions(patch);
    check_envelope(patch);
    keep({.mode = Mode::patch, .document = std::move(patch)});
  });
}

std::chrono::duration<double> Derivation::timeout() const {
  return guarded([&] {
    const auto* actor = given_.actors.find(given_.step.actor);
    return actor != nullptr ? actor->timeout : ActorDefinition().timeout;
  });
}

bool Derivation::has_actor(std::string_view name) const {
  return guarded([&] { return given_.actors.find(name) != nullptr; });
}

std::optional<Document> Derivation::fetch(std::string_view id) {
  return guarded([&] { return given_.fetch(id); });
}

std::vector<Document> Derivation::find_related(std::string_view id, const RelatedOptions& options) {
  return ask([&](GraphReader& graph, const auto& give_up) {
    const auto value = parse_indicator(id);
    return graph.related(value && !given_.fetch(id) ? value->id_in(own_dataset()) : std::string(id), options,
                         give_up);
  });
}

std::vector<Document> Derivation::find_matches(std::string_view query, std::size_t limit) {
  return ask([&](GraphReader& graph, const auto& give_up) {
    return graph.search(std::string(query), limit, give_up);
  });
}

std::vector<Document> Derivation::ask(
    const std::function<std::vector<Document>(GraphReader&, const GraphReader::GiveUp&)>& question) {
  return guarded([&] {
    if (given_.graph == nullptr)
      throw Failure::permanent("a worker has no store, so its actor cannot search or walk the graph");
    try {
      return question(*given_.graph, [this] { return stop_requested(); });
    } catch (const Invalid& error) {
      throw Failure::permanent(error.what());
    }
  });
}

std::string_view Derivation::own_dataset() const { return dataset_for_outputs(given_.input, document()); }

bool Derivation::in_scope(std::string_view subject) const {
  Subjects subjects = subjects_in(subject);
  if (const auto word = subjects.places.empty() ? parse_host(subject) : std::nullopt)
    subjects.places = {Place::of(*word)};
  const Scope& scope = given_.step.lineage.scope;
  return guarded([&] { return subjects.places.empty() ? scope.admits_all() : scope.admits(subjects); });
}

bool Derivation::stop_requested() const {
  if (stop_ || (given_.cancelled != nullptr && *given_.cancelled)) interrupted_ = true;
  return interrupted_;
}

Derived Derivation::seal() {
  const std::lock_guard lock(mutex_);
  sealed_ = true;
  return std::move(derived_);
}

bool Derivation::has_room(std::int64_t& used) {
  const bool room = used < given_.budgets.max_fanout;
  ++(room ? used : derived_.cut);
  return room;
}

std::string Derivation::derive(Document output, const EmitOptions& options, std::string_view addressee) {
  if (!has_room(derived_.counted)) return {};
  drop_own_extensions(output);
  check_envelope(output);
  const std::string_view predicate = options.predicate.empty() ? kDefaultPredicate : options.predicate;
  check_predicate(predicate);

  Document document = with_id_first(std::move(output), given_.storage());
  document.emplace("dataset", own_dataset());
  const auto* actor = given_.actors.find(given_.step.actor);
  if (actor != nullptr && actor->transient && !is_target(document)) document["transient"] = true;
  if (is_target(document)) check_target(document);
  carry_sources(document, given_.input, given_.step.actor);
  fill_envelope(document, given_.clock.now());
  const std::string hash = content_hash(document);
  std::string id = id_for(document, options, hash, addressee);
  document["_id"] = id;
  if (is_camel_case(document)) document.emplace("id", id);
  stamp(document, hash);
  check_schema(document, given_.settings);

  const bool stored = !is_transient(document);
  const bool keyed = !options.key.empty() || (is_target(document) && is_recurring(document));
  const std::string dataset(dataset_of(document));
  keep({.mode = keyed ? Mode::keyed : Mode::insert,
        .document = std::move(document),
        .addressee = std::string(addressee)});
  if (!stored) transient_ids_.insert(id);
  if (stored && id != given_.step.anchor)
    add_relation(dataset, {std::string(id_of(given_.input)), id, std::string(predicate), {}});
  return id;
}

std::string Derivation::id_for(const Document& output, const EmitOptions& options, std::string_view hash,
                               std::string_view addressee) const {
  if (!id_of(output).empty()) return std::string(id_of(output));
  if (!options.key.empty()) return keyed_id(dtype_of(output), dataset_of(output), options.key);
  if (is_target(output) && is_recurring(output)) return recurring_target_id(output);
  const StepView& step = given_.step;
  const std::string_view operation = addressee.empty() ? "emit" : "tell";
  return fmt::format("{}:{}", dtype_of(output),
                     hash_parts({step.lineage.root_id, step.input_id, step.actor, operation, hash}, 32));
}

void Derivation::add_relation(std::string_view dataset, const Relation& relation) {
  const std::string_view predicate = relation.predicate.empty() ? kDefaultPredicate : relation.predicate;
  check_predicate(predicate);
  check_id("a relation's source", relation.source);
  check_id("a relation's target", relation.target);
  const auto is_unstored = [&](const std::string& id) {
    return id == given_.step.input_id ? id != given_.step.anchor : transient_ids_.contains(id);
  };
  // A target that names a stored document stands for it.
  const std::string named(given_.named ? id_of(*given_.named) : "");
  const auto stands_in = [&](const std::string& id) { return !named.empty() && id == given_.step.input_id; };
  const std::string& anchor = named.empty() ? given_.step.anchor : named;
  const std::string& source =
      stands_in(relation.source) || is_unstored(relation.source) ? anchor : relation.source;
  const std::string& target = stands_in(relation.target) ? named : relation.target;
  if (source.empty() || is_unstored(target) ||
      (source == target && !named.empty() && relation.source != relation.target))
    return;

  Document document(12, given_.storage());
  document.emplace("_id", relation_id(dataset, source, predicate, target));
  document.emplace("dtype", "relation");
  document.emplace("dataset", dataset);
  document.emplace("source", source);
  document.emplace("target", target);
  document.emplace("predicate", predicate);
  document.emplace("note", relation.note);
  document.emplace("sources", json::array({given_.step.actor}, document.storage()));
  fill_envelope(document, given_.clock.now());
  stamp(document, content_hash(document));
  // Relations are free, but those made from relations could feed each other without end.
  if (is_relation(given_.input)) ++derived_.looped;
  keep({.mode = Mode::keyed, .document = std::move(document)});
}

void Derivation::add_event(std::string_view type, json::value details) {
  if (type.empty()) throw Invalid("an event needs an eventType");
  if (!has_room(events_)) return;
  if (details.is_null()) details = "";
  hide_keys_in(details);
  const std::string occasion = fmt::format("{}.{}", given_.step.writes, events_);
  Document event = step_event(given_.step, type, std::move(details), occasion, given_.clock.now());
  check_limits(event, given_.settings.limits);
  derived_.bytes += footprint(event);
  if (derived_.bytes > most_step_bytes(given_)) throw TooLarge("the step's events are too large to hold");
  derived_.events.push_back(std::move(event));
}

void Derivation::check_predicate(std::string_view predicate) const {
  if (is_standard_predicate(predicate) || given_.settings.predicates.contains(predicate)) return;
  throw Invalid(fmt::format("\"{}\" is not a known predicate; add it to `predicates` in the config",
                            printable(predicate)));
}

void Derivation::stamp(Document& output, std::string_view output_hash) {
  if (lineage_.empty()) {
    Lineage lineage = given_.step.after_emit();
    lineage.budgets = given_.budgets;
    lineage_ = lineage.to_json();
    lineage_["input_hash"] = content_hash(given_.input);
  }
  lineage_["output_hash"] = output_hash;
  set_lineage(output, Document(lineage_, output.storage()));
}

void Derivation::keep(Item item) {
  check_limits(item.document, given_.settings.limits);
  derived_.bytes += footprint(item.document);
  if (derived_.bytes > most_step_bytes(given_)) {
    throw TooLarge(fmt::format("the step's outputs pass {} bytes together", most_step_bytes(given_)));
  }
  item.sender = Sender::step;
  derived_.outputs.push_back(std::move(item));
}

// A patch's dtype replaces the stored one, so the input's is only the last resort.
std::string Derivation::dtype_for_patch(std::string_view id) const {
  for (const Document* known : {&given_.input, &subject()}) {
    if (id == id_of(*known)) return std::string(dtype_of(*known));
  }
  const auto emitted = std::find_if(derived_.outputs.rbegin(), derived_.outputs.rend(),
                                    [&](const Item& item) { return id_of(item.document) == id; });
  if (emitted != derived_.outputs.rend()) return std::string(dtype_of(emitted->document));
  check_id("_id", id);
  const auto stored = given_.fetch(id);
  return std::string(dtype_of(stored ? *stored : given_.input));
}

void attach_lineage(const StepView& step, std::span<Item> outputs) {
  std::shared_ptr<const Lineage> emitted;
  std::shared_ptr<const Lineage> updated;
  for (auto& item : outputs) {
    const bool is_patch = item.mode == Mode::patch;
    auto& lineage = is_patch ? updated : emitted;
    if (!lineage) {
      lineage = std::make_shared<Lineage>(is_patch ? step.after_update() : step.after_emit());
    }
    item.lineage = lineage;
    item.anchor = step.anchor;
  }
}

}  // namespace starflow
