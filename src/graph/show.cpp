#include "graph/show.hpp"

#include <fmt/core.h>

#include <set>

#include "graph/documents.hpp"
#include "graph/edges.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/indicator.hpp"
#include "model/text.hpp"
#include "search/entry.hpp"
#include "search/matching.hpp"
#include "search/node.hpp"
#include "search/words.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostNamesakes = 10;
constexpr std::size_t kMostRelationKinds = 200;
constexpr std::size_t kShownNeighbours = 10;

using IdsByDataset = std::map<std::string, std::set<std::string>>;

// The first few ids in the first few datasets.
IdsByDataset documents_that_meet(const Graph& graph, const search::Clause& clause,
                                 const std::string& dataset) {
  IdsByDataset found;
  graph.read({}, [&](sqlite::Connection& index, search::Recent& /*recent*/) {
    found.clear();
    const auto set = search::find_matches(index, clause);
    auto row = index.prepare("SELECT dataset, id FROM nodes WHERE n = ?");
    for (auto n = set.find_first(); n != search::NodeSet::npos; n = set.find_next(n)) {
      if (!row.with(static_cast<std::int64_t>(n)).next_row() || (!dataset.empty() && row.text(0) != dataset))
        continue;
      auto& ids = found[std::string(row.text(0))];
      ids.emplace(row.text(1));
      if (ids.size() > kMostNamesakes) ids.erase(std::prev(ids.end()));
      if (found.size() > kMostNamesakes) found.erase(std::prev(found.end()));
    }
  });
  return found;
}

IdsByDataset documents_with(const Graph& graph, const Indicator& value, const std::string& dataset) {
  return documents_that_meet(
      graph, search::Clause::term(search::fields::kOwnValue, search::exact_term(value.key)), dataset);
}

// The source document of the import of a file with this name. Empty if there is none.
std::string import_named(const Graph& graph, const std::string& name, const std::string& dataset) {
  using search::Clause;
  if (name.empty()) return {};
  const Clause clause = Clause::joined(Clause::Kind::all_of,
                                       {Clause::term(search::fields::kExactDtype, "source"),
                                        Clause::term(search::fields::kWholeName, search::whole_token(name))});
  std::vector<std::string> ids;
  for (const auto& [in_dataset, found] : documents_that_meet(graph, clause, dataset))
    ids.insert(ids.end(), found.begin(), found.end());
  if (ids.size() > 1)
    throw Invalid(fmt::format("several imports are named \"{}\"; name one by its id: {}", printable(name),
                              printable(join(ids), 1000)));
  return ids.empty() ? "" : ids.front();
}

json::value time_or_null(Millis time) { return time > 0 ? json::value(format_time(time)) : json::value(); }

void add_relation_kinds(sqlite::Connection& index, std::int64_t n, bool any_end, Document& shown) {
  struct Kind {
    std::int64_t count = 0;
    std::int64_t last = 0;
    json::array ids;
  };
  std::map<std::pair<bool, std::string>, Kind> kinds;
  bool has_more = false;
  auto rows =
      index.prepare(any_end ? "SELECT outward, predicate, other FROM edges WHERE n = ? ORDER BY other_key"
                            : "SELECT outward, predicate, other FROM edges JOIN nodes ON nodes.n = other "
                              "WHERE edges.n = ? AND bytes > 0 ORDER BY other_key");
  for (rows.with(n); rows.next_row();) {
    Kind& kind = kinds[{rows.integer(0) == 0, std::string(rows.text(1))}];
    if (std::exchange(kind.last, rows.integer(2)) != rows.integer(2) &&
        static_cast<std::size_t>(++kind.count) <= kShownNeighbours)
      kind.ids.emplace_back(Edges(index).id_of_node(kind.last).first);
    if (kinds.size() > kMostRelationKinds) kinds.erase(std::prev(kinds.end())), has_more = true;
  }
  json::array listed;
  for (auto& [name, kind] : kinds)
    listed.emplace_back(Document{{"predicate", name.second},
                                 {"direction", name.first ? "in" : "out"},
                                 {"count", kind.count},
                                 {"ids", std::move(kind.ids)}});
  shown["relations"] = std::move(listed);
  shown["more_relations"] = has_more;
}

}  // namespace

std::optional<Indicator> value_meant_by(const std::string& text) {
  if (auto value = parse_indicator(text)) return value;
  // As `add --type domain` stores it.
  return text.find('.') == std::string::npos ? std::nullopt : parse_indicator(text, IndicatorType::domain);
}

std::set<std::string> namesakes_of(const Graph& graph, const Document& document) {
  const auto value = indicator_of(document);
  const std::string dataset(dataset_of(document));
  return value ? documents_with(graph, *value, dataset)[dataset] : std::set<std::string>();
}

std::set<std::string> documents_meant_by(const Graph& graph, const std::string& text,
                                         const std::string& dataset) {
  if (fetch_document(graph.store(), text)) return {text};
  std::set<std::string> all;
  if (const auto value = value_meant_by(text)) {
    for (auto& [name, ids] : documents_with(graph, *value, dataset)) all.merge(ids);
  }
  return all;
}

std::string document_meant_by(const Graph& graph, const std::string& text, const std::string& dataset,
                              const std::function<void(const std::string&)>& remark) {
  if (fetch_document(graph.store(), text)) return text;
  const auto value = value_meant_by(text);
  if (value && !dataset.empty() && fetch_document(graph.store(), value->id_in(dataset)))
    return value->id_in(dataset);
  const auto found = value ? documents_with(graph, *value, dataset) : IdsByDataset();
  if (std::string source = found.empty() ? import_named(graph, text, dataset) : ""; !source.empty())
    return source;
  if (!value) throw_no_document(text);
  const std::string what = fmt::format("the {} {}", value->dtype(), printable(value->key));
  if (found.empty()) {
    throw NotFound(fmt::format("no document has the id \"{}\", and none is {}{}", printable(text), what,
                               dataset.empty() ? "" : " in the dataset " + printable(dataset)));
  }
  if (found.size() > 1) {
    throw Invalid(fmt::format("{} is in several datasets; name one with --dataset: {}", what,
                              join(map_to(found, [](const auto& each) { return printable(each.first); }))));
  }
  const auto& [only_dataset, ids] = *found.begin();
  if (ids.size() == 1) return *ids.begin();
  const std::string listed = join(map_to(ids, [](const std::string& id) { return printable(id); }));
  std::string keyed = value->id_in(only_dataset);
  if (!fetch_document(graph.store(), keyed))
    throw Invalid(fmt::format("several documents are {}; name one by its id: {}", what, listed));
  if (remark) remark(fmt::format("taking {}; these are all {}: {}", printable(keyed), what, listed));
  return keyed;
}

Document show_document(const Graph& graph, const std::string& id, bool any_end) {
  json::array entries(1, Document{{"id", id}});
  add_documents(graph, entries);
  if (entries.empty()) throw_no_document(id);
  Document& shown = entries.front().get_object();
  graph.read({}, [&](sqlite::Connection& index, search::Recent& /*recent*/) {
    const search::Node node = search::Node::find(index, sighting_key(id), id);
    if (!node.is_stored()) throw_no_document(id);
    const Sightings seen = node.sightings();
    json::array by_source = seen.by_source(shown.at("document").get_object());
    shown["first_seen"] = time_or_null(seen.first());
    shown["last_seen"] = time_or_null(seen.last());
    shown["sightings"] = std::move(by_source);
    add_relation_kinds(index, node.n, any_end, shown);
  });
  return std::move(shown);
}

Counts count_documents(const Graph& graph, const std::optional<std::string>& dataset) {
  Counts counts;
  graph.read({}, [&](sqlite::Connection& index, search::Recent& /*recent*/) {
    counts.clear();
    auto rows = index.prepare(dataset ? "SELECT dtype, count FROM totals WHERE dataset = ?"
                                      : "SELECT dtype, count FROM totals");
    for (dataset ? rows.with(*dataset) : rows.with(); rows.next_row();)
      counts[std::string(rows.text(0))] += rows.integer(1);
  });
  return counts;
}

Listing list_datasets(const Graph& graph, const Paging& paging) {
  Listing listing;
  const auto first = percent_decoded(replaced(paging.after, "~", "%"));
  if (!first) throw_bad_cursor();
  graph.read(paging, [&](sqlite::Connection& index, search::Recent& /*recent*/) {
    listing = {};
    auto rows = index.prepare("SELECT dataset, dtype, count FROM totals WHERE dataset >= ? ORDER BY dataset");
    for (rows.with(*first); rows.next_row();) {
      if (listing.items.empty() || string_at(listing.items.back().get_object(), "name") != rows.text(0)) {
        if (listing.items.size() == paging.limit)
          return void(listing.next = replaced(replaced(url_escaped(rows.text(0)), "~", "%7E"), "%", "~"));
        listing.items.emplace_back(
            Document{{"name", rows.text(0)}, {"documents", 0}, {"relations", 0}, {"dtypes", Document()}});
      }
      Document& dataset = listing.items.back().get_object();
      dataset.at(rows.text(1) == "relation" ? "relations" : "documents").get_int64() += rows.integer(2);
      dataset.at("dtypes").get_object()[rows.text(1)] = rows.integer(2);
    }
  });
  return listing;
}

}  // namespace starflow
