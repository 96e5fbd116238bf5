#include "service/imports.hpp"

#include <fmt/core.h>

#include "formats/imports/readers.hpp"
#include "items/discretion.hpp"
#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/ingest/screening.hpp"
#include "pipeline/records/trace.hpp"
#include "service/import_report.hpp"
#include "service/import_trace.hpp"

namespace starflow {
namespace {

constexpr std::string_view kImporter = "import";
constexpr std::string_view kFromSource = "extracted-from";
constexpr std::size_t kImportBatch = 4000;
constexpr std::size_t kImportBatchBytes = std::size_t{3} << 20U;

std::string_view or_default(std::string_view dataset) { return dataset.empty() ? "default" : dataset; }

Document with_envelope(std::string_view id, const Document& fields, std::string_view dataset,
                       std::string_view source, Millis now) {
  Document document(fields.size() + 7);
  document.emplace("_id", id);
  for (const auto& member : fields) document.emplace(member.key(), member.value());
  document.emplace("dataset", dataset);
  document.emplace("sources", json::array{json::string(source)});
  fill_envelope(document, now);
  return document;
}

// The document that stands for the file.
struct Source {
  Source(const ImportRequest& request, std::string_view format) : dataset(or_default(request.dataset)) {
    const ImportFile& file = request.file;
    std::string piece;
    const std::string hash = sha256_hex_of_pieces([&, source = file.open()]() -> std::string_view {
      return piece = read_up_to(source, std::size_t{1} << 20U);
    });
    id = "source:" + hash_parts({dataset, hash, format, request.column}, 32);
    name = file.name.empty() ? "(no name)" : printable(file.name, 1000);
    fields = {{"dtype", "source"},          {"name", name},     {"format", format}, {"content_hash", hash},
              {"hash_algorithm", "sha256"}, {"size", file.size}};
    if (!request.column.empty()) fields["column"] = printable(request.column);
    if (file.modified) fields["modified_at"] = format_time(*file.modified);
  }

  Document report(const ImportReport& counted) const {
    Document all{{"source_id", id}, {"name", name}, {"format", fields.at("format")}, {"dataset", dataset}};
    for (const auto& member : counted.to_json()) all[member.key()] = member.value();
    return all;
  }

  std::string dataset;
  std::string id;
  std::string name;
  Document fields;
};

class Preview : public Findings {
 public:
  Preview(const Source& source, const ImportHooks& hooks) : source_(source), hooks_(hooks) {}

  void found(const Indicator& indicator, const Document& details) override {
    Document shown(3 + details.size());
    shown.emplace("id", indicator.id_in(source_.dataset));
    shown.emplace("dtype", indicator.dtype());
    shown.emplace("value", indicator.key);
    for (const auto& member : details) shown.emplace(member.key(), member.value());
    if (hooks_.previewed) hooks_.previewed(std::move(shown));
  }
  void related(const Indicator& /*source*/, std::string_view /*predicate*/, const Indicator& /*target*/,
               const Document& /*details*/) override {}
  void skipped(std::string_view /*type*/) override {}
  void rejected(std::size_t line, std::string_view why) override {
    if (hooks_.rejected) hooks_.rejected(line, why);
  }

 private:
  const Source& source_;
  const ImportHooks& hooks_;
};

class Importer final : public Preview {
 public:
  Importer(const Env& env, const Source& source, const ImportRequest& request, const ImportHooks& hooks)
      : Preview(source, hooks),
        env_(env),
        source_(source),
        hooks_(hooks),
        key_name_(request.key_name),
        passive_(request.passive),
        expansion_(request.runs_actors ? Expansion::usual : Expansion::never) {}

  void found(const Indicator& indicator, const Document& details) override {
    const std::string id = indicator.id_in(source_.dataset);
    if (const std::string level(string_at(details, "tlp")); is_above_tlp(level, kShareableTlp)) {
      levels_[id] = level;
      unsaved_levels_.emplace_back(indicator, level);
    }
    const auto lineage = lineage_for(id, level_of(id));
    add(id, indicator.to_document(), lineage);
    add_relation(source_.id, kFromSource, id, details, lineage);
  }

  void related(const Indicator& source, std::string_view predicate, const Indicator& target,
               const Document& details) override {
    const std::string id = source.id_in(source_.dataset);
    const std::string other = target.id_in(source_.dataset);
    const std::string_view level =
        stricter_tlp(string_at(details, "tlp"), stricter_tlp(level_of(id), level_of(other)));
    add_relation(id, predicate, other, details, lineage_for(id, level));
  }

  /// For a long stretch of the file with nothing in it.
  void show_life() {
    write([&] { trace_ ? trace_->keep_running() : void(); });
  }

  void finish() {
    begin();
    flush();
    write([&] { trace_->end_feeding(true); });
  }

  /// Keeps what was found before a fault in the file. If that fails too, the trace fails when its time is up.
  void break_off() noexcept {
    try {
      if (!trace_) return;
      flush();
    } catch (const std::exception&) {
      items_.clear();
    }
    try {
      trace_->end_feeding(false);
    } catch (const std::exception&) {
      trace_.reset();
    }
  }

  const std::string& trace_id() const { return trace_->root().trace_id; }
  const Counts& fates() const { return fates_; }

 private:
  void write(const std::function<void()>& work) const { hooks_.write ? hooks_.write(work) : work(); }

  // Not before the first finding, so that a file of the wrong kind leaves nothing behind.
  void begin() {
    if (trace_) return;
    const Millis now = env_.clock.now();
    Document fields = source_.fields;
    fields["imported_at"] = format_time(now);
    std::vector<Item> items{{.mode = Mode::ensure,
                             .document = with_envelope(source_.id, fields, source_.dataset, kImporter, now),
                             .expansion = expansion_,
                             .key_name = key_name_}};
    Bounds bounds = env_.settings.bounds;
    bounds.scope.passive = bounds.scope.passive || passive_;
    if (passive_)
      items[0].lineage = std::make_shared<Lineage>(arrival_lineage(items[0].document, {}, bounds));
    Outcome outcome;
    write([&] { outcome = submit(env_, items).front(); });
    if (outcome.rejected()) throw Invalid("its source document is refused: " + outcome.message);
    if (outcome.fate == Fate::retracted) throw Invalid("its source " + why_kept_out(outcome));
    trace_.emplace(env_, arrival_lineage(items[0].document, {}, bounds, outcome.life));
    show_life();
  }

  std::string_view level_of(const std::string& id) const {
    const auto found = levels_.find(id);
    return found == levels_.end() ? std::string_view() : found->second;
  }

  std::shared_ptr<const Lineage> lineage_for(std::string_view id, std::string_view level) {
    begin();
    auto lineage = std::make_shared<Lineage>(trace_->root());
    lineage->parent_id = source_.id;
    lineage->actor_path.emplace_back(kImporter);
    lineage->branch = hash_parts({id}, 12);
    if (is_above_tlp(level, kShareableTlp)) lineage->scope.tlp = level;
    return lineage;
  }

  void add_relation(const std::string& source, std::string_view predicate, const std::string& target,
                    const Document& details, const std::shared_ptr<const Lineage>& lineage) {
    Document fields{{"dtype", "relation"}, {"source", source}, {"target", target}, {"predicate", predicate}};
    for (const auto& member : details) fields.emplace(member.key(), member.value());
    fields.emplace("note", "");
    add(relation_id(source_.dataset, source, predicate, target), fields, lineage);
    if (items_.size() >= kImportBatch || bytes_ >= kImportBatchBytes) flush();
  }

  void add(const std::string& id, const Document& fields, const std::shared_ptr<const Lineage>& lineage) {
    Document document = with_envelope(id, fields, source_.dataset, source_.name, env_.clock.now());
    set_lineage(document, lineage->to_json());
    const std::size_t bytes = footprint(document);
    if (bytes > env_.settings.limits.max_document_bytes)
      throw TooLarge(fmt::format("{} would be larger than max_document_bytes", printable(id)));
    bytes_ += bytes;
    items_.push_back({.mode = Mode::ensure,
                      .sender = Sender::import,
                      .document = std::move(document),
                      .lineage = lineage,
                      .anchor = source_.id,
                      .expansion = expansion_});
  }

  void flush() {
    std::vector<Outcome> outcomes;
    write([&] {
      const StageTimer timer(env_, stage::kIngest);
      trace_->keep_running();
      mark_values(env_.store, unsaved_levels_);
      outcomes = submit(env_, items_);
    });
    unsaved_levels_.clear();
    Counts fates;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      if (outcomes[i].rejected()) rejected(0, outcomes[i].message);
      if (outcomes[i].rejected() || !is_relation(items_[i].document))
        ++fates[std::string(fate_name(outcomes[i].fate))];
    }
    for (const auto& [fate, count] : fates) fates_[fate] += count;
    if (hooks_.counted) hooks_.counted(fates);
    items_.clear();
    bytes_ = 0;
  }

  const Env& env_;
  const Source& source_;
  const ImportHooks& hooks_;
  const std::string key_name_;
  const bool passive_;
  const Expansion expansion_;
  std::optional<ImportTrace> trace_;
  std::vector<Item> items_;
  std::size_t bytes_ = 0;
  Counts fates_;
  // The markings above green, by id. Only formats that are read whole have any.
  std::map<std::string, std::string> levels_;
  std::vector<std::pair<Indicator, std::string>> unsaved_levels_;
};

}  // namespace

Item item_for_value(const Indicator& indicator, std::string_view dataset, Millis now) {
  return {.mode = Mode::ensure,
          .document = with_envelope(indicator.id_in(or_default(dataset)), indicator.to_document(),
                                    or_default(dataset), "manual", now),
          .expansion = Expansion::always};
}

Document preview_import(const ImportRequest& request, const ImportHooks& hooks) {
  const ImportReader reader(request.file, request.format, request.column);
  const Source source(request, reader.format());
  Preview preview(source, hooks);
  ImportReport report(preview);
  reader.read(report);
  return source.report(report);
}

Document import_file(const Env& env, const ImportRequest& request, const ImportHooks& hooks) {
  std::optional<Importer> importer;
  ImportFile file = request.file;
  file.open = [&] {
    return [&, source = request.file.open()](std::span<char> into) {
      if (importer) importer->show_life();
      return source(into);
    };
  };
  const ImportReader reader(std::move(file), request.format, request.column);
  const Source source(request, reader.format());
  ImportReport report(importer.emplace(env, source, request, hooks));
  try {
    reader.read(report);
    importer->finish();
  } catch (...) {
    importer->break_off();
    throw;
  }
  Document result = source.report(report);
  const Counts& fates = importer->fates();
  result["trace_id"] = importer->trace_id();
  result["stored"] = count_of(fates, "stored");
  result["duplicates"] = count_of(fates, "duplicate");
  if (fates.contains("retracted")) result["retracted"] = count_of(fates, "retracted");
  result["dead_letters"] = count_of(fates, "refused") + count_of(fates, "deleted");
  return result;
}

}  // namespace starflow
