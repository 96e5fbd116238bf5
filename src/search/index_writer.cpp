#include "search/index_writer.hpp"

#include <fmt/core.h>

#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "search/node.hpp"

namespace starflow::search {
namespace {

// Starting a statement costs as much as one of these rows.
constexpr std::size_t kFactsTogether = 64;

class IndexWriter {
 public:
  explicit IndexWriter(sqlite::Connection& index) : index_(index) {}

  void write_document(const IndexedDocument& document) {
    Node node = Node::find(index_, document.key, document.id);
    const bool was_stored = node.is_stored();
    if (!was_stored && document.bytes == 0) return;
    if (was_stored) clear(node);
    node.id = document.id;
    node.bytes = document.bytes;
    node.dtype = document.dtype;
    node.dataset = document.dataset;
    if (node.is_stored()) node.own_first = document.own_first, node.own_last = document.own_last;
    node.save(index_);
    Text& text = texts_.try_emplace(node.n, Text{.was_stored = was_stored}).first->second;
    if (!node.is_stored()) {
      text = {.was_stored = text.was_stored, .is_gone = true};
      return loose_.push_back(node.n);
    }
    ++totals_[{node.dataset, node.dtype}];
    if (document.is_cut)
      log::warning(fmt::format("a search finds {} only by its first {} different words and numbers",
                               printable(document.id), kMostTerms));
    for (const auto& [field, value] : document.facts) add_fact(node.n, field, value);
    text = {document.terms, write_sightings(node), text.was_stored};
    if (!document.source.empty()) add_edges(node.n, document);
    for (const auto& [view, key, shown, value] : document.view_rows)
      index_.prepare("INSERT INTO view_rows VALUES(?, ?, ?, ?, ?, ?)")
          .with(node.n, view, key, node.id, shown, value)
          .run();
  }

  void write_first_sightings(Record record) {
    const Millis at = integer_at(record.body, "at");
    first_sightings::filter(record.body, [&](std::int64_t key, const json::array& sources) {
      Node node = Node::find(index_, key, {});
      if (node.first_record == record.id) return false;
      // Of two, the earlier is of a document that was deleted. A node with no key leads expiry to it.
      const bool is_later = std::tie(at, record.id) > std::tie(node.first_at, node.first_record);
      if (!node.first_record.empty())
        Node{.first_record = is_later ? node.first_record : record.id}.save(index_);
      if (!is_later) return false;
      node.first_at = at;
      node.first_record = record.id;
      node.first_by = to_json(sources);
      return save_sighted(node), false;
    });
  }

  void write_later_sightings(const Record& record) {
    Node node = Node::find(index_, later_sightings::key_of(record.id), {});
    if (record.rev.empty() && node.later.empty()) return;
    node.later = record.rev.empty() ? "" : to_json(record.body);
    save_sighted(node);
  }

  void finish() {
    flush_facts();
    // FTS5 writes out all that it holds whenever a row comes out of order.
    for (const auto& [n, text] : texts_) write_text(n, text);
    for (const auto& [kind, change] : totals_) {
      index_.prepare("INSERT INTO totals VALUES(?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = count + ?3")
          .with(kind.first, kind.second, change)
          .run();
      index_.prepare("DELETE FROM totals WHERE dataset = ? AND dtype = ? AND count = 0")
          .with(kind.first, kind.second)
          .run();
    }
    for (const std::int64_t n : loose_) {
      index_
          .prepare(
              "DELETE FROM nodes WHERE n = ?1 AND bytes = 0 AND first_record = '' AND later = '' AND "
              "NOT EXISTS (SELECT 1 FROM edges WHERE n = ?1)")
          .with(n)
          .run();
    }
  }

 private:
  struct Text {
    /// Nothing if only its sightings have changed.
    std::optional<std::string_view> terms;
    std::string sighted;
    bool was_stored = false;
    bool is_gone = false;
  };

  void add_fact(std::int64_t n, std::int64_t field, const sqlite::Value& value) {
    facts_.emplace_back(n, field, value);
    if (facts_.size() == kFactsTogether) flush_facts();
  }

  void flush_facts() {
    static const std::string one = "INSERT OR IGNORE INTO facts VALUES(?, ?, ?)";
    static const std::string together =
        one + join(std::vector<std::string>(kFactsTogether - 1, ", (?, ?, ?)"), "");
    const bool is_full = facts_.size() == kFactsTogether;
    auto insert = index_.prepare(is_full ? together : one);
    for (const auto& [n, field, value] : facts_)
      is_full ? void(insert.then(n, field, value)) : void(insert.with(n, field, value).run());
    if (is_full) insert.run();
    facts_.clear();
  }

  // Returns their terms.
  std::string write_sightings(const Node& node) {
    const Sightings seen{node.first_at,
                         {},
                         node.later.empty() ? Document() : parse_object(node.later),
                         node.own_first,
                         node.own_last};
    if (seen.first() > 0) add_fact(node.n, first_seen_, {seen.first() / 1000});
    if (seen.last() > 0) add_fact(node.n, last_seen_, {seen.last() / 1000});
    return terms_of_sightings(seen.later).text();
  }

  void save_sighted(Node& node) {
    node.save(index_);
    if (!node.is_stored()) return node.first_record.empty() ? loose_.push_back(node.n) : void();
    flush_facts();
    index_.prepare("DELETE FROM facts WHERE n = ? AND field IN (?, ?)")
        .with(node.n, first_seen_, last_seen_)
        .run();
    texts_[node.n] = {.sighted = write_sightings(node), .was_stored = true};
  }

  void write_text(std::int64_t n, const Text& text) {
    std::string terms(text.terms.value_or(""));
    if (text.was_stored) {
      if (auto old = index_.prepare("SELECT c0, c1 FROM words_content WHERE id = ?");
          old.with(n).next_row()) {
        if (!text.terms) terms = old.text(0);
        if (!text.is_gone && terms == old.text(0) && text.sighted == old.text(1)) return;
      }
      index_.prepare("DELETE FROM words WHERE rowid = ?").with(n).run();
    }
    if (!text.is_gone)
      index_.prepare("INSERT INTO words(rowid, terms, sighted) VALUES(?, ?, ?)")
          .with(n, terms, text.sighted)
          .run();
  }

  Node end_named(std::string_view id) {
    Node node = Node::find(index_, sighting_key(id), id);
    if (node.n == 0 || node.id.empty()) node.id = id, node.save(index_);
    return node;
  }

  void add_edges(std::int64_t relation, const IndexedDocument& document) {
    const Node source = end_named(document.source);
    const std::string& predicate = document.predicate;
    auto edge = index_.prepare("INSERT OR IGNORE INTO edges VALUES(?, ?, ?, ?, ?, ?)");
    for (const std::string& id : document.targets) {
      const Node target = end_named(id);
      edge.with(source.n, target.key, relation, std::int64_t{1}, target.n, predicate).run();
      edge.with(target.n, source.key, relation, std::int64_t{0}, source.n, predicate).run();
      index_.prepare("INSERT OR IGNORE INTO ends VALUES(?, ?, ?)").with(relation, source.n, target.n).run();
    }
  }

  void clear(const Node& node) {
    flush_facts();
    --totals_[{node.dataset, node.dtype}];
    auto edge = index_.prepare(
        "DELETE FROM edges WHERE n = ? AND other_key = (SELECT key FROM nodes WHERE n = ?) AND relation = ?");
    for (auto ends = index_.prepare("SELECT source, target FROM ends WHERE relation = ?");
         ends.with(node.n).next_row();) {
      const std::int64_t source = ends.integer(0);
      const std::int64_t target = ends.integer(1);
      edge.with(source, target, node.n).run();
      edge.with(target, source, node.n).run();
      loose_.insert(loose_.end(), {source, target});
      index_.prepare("DELETE FROM ends WHERE relation = ? AND target = ?").with(node.n, target).run();
    }
    for (const char* sql : {"DELETE FROM facts WHERE n = ?", "DELETE FROM view_rows WHERE n = ?"})
      index_.prepare(sql).with(node.n).run();
  }

  sqlite::Connection& index_;
  const std::int64_t first_seen_ = field_number(fields::kFirstSeen);
  const std::int64_t last_seen_ = field_number(fields::kLastSeen);
  /// Not inserted yet.
  std::vector<std::tuple<std::int64_t, std::int64_t, sqlite::Value>> facts_;
  std::map<std::int64_t, Text> texts_;
  std::map<std::pair<std::string, std::string>, std::int64_t> totals_;
  /// Nodes that nothing may need any more.
  std::vector<std::int64_t> loose_;
};

}  // namespace

void write_batch(sqlite::Connection& index, const Batch& batch) {
  IndexWriter writer(index);
  for (const IndexedDocument& document : batch.documents) writer.write_document(document);
  for (const Record& record : batch.changes.records) {
    if (record.id.starts_with(first_sightings::kPrefix)) {
      writer.write_first_sightings(record);
    } else {
      writer.write_later_sightings(record);
    }
  }
  writer.finish();
}

}  // namespace starflow::search
