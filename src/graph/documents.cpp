#include "graph/documents.hpp"

#include <fmt/core.h>

#include "graph/shared_work.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"
#include "pipeline/records/visit.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

// Bounds the work of one page when a filter passes little.
constexpr int kMostReads = 50;

// Walks a trace's documents in four parts: the root, its own, those that it has visited, and those of shared
// work. Without a trace there is only the second. A cursor is the part's letter, then a cursor within it.
class DocumentWalk {
 public:
  // Returns whether it took the document.
  using Visit = std::function<bool(Record, std::string_view status, bool shared)>;

  DocumentWalk(const Env& env, const DocumentFilter& filter, const Paging& paging, Visit visit)
      : env_(env), filter_(filter), paging_(paging), visit_(std::move(visit)) {
    if (!filter.trace.empty()) trace_ = load_trace(env, filter.trace);
  }

  std::string run() {
    std::string cursor = paging_.after;
    if (cursor.empty()) {
      read_root();
      cursor = "o";
    }
    if (std::string_view("ors").find(cursor.front()) == std::string_view::npos) throw_bad_cursor();
    for (int reads = 0;
         !cursor.empty() && taken_ < paging_.limit && bytes_ < kPageBytes && reads < kMostReads; ++reads) {
      const std::string after = cursor.substr(1);
      cursor = cursor.front() == 'o'   ? read_own(after)
               : cursor.front() == 'r' ? read_visited(after)
                                       : read_shared(after);
    }
    return cursor;
  }

 private:
  void read_root() {
    if (!could_be_id(trace_.root_id)) return;
    auto root = get_one(env_.store, Table::documents, trace_.root_id);
    if (!root || belongs_to(root->body, trace_.id)) return;
    if (trace_.origin == origin::kFiring) return offer(std::move(*root), visited::kUnchanged);
    offer(std::move(*root), trace_.origin == origin::kUpdate ? visited::kChanged : visited::kNew);
  }

  std::string read_own(std::string after) {
    Page page =
        env_.store.list({.dataset = filter_.dataset,
                         .dtype = filter_.dtypes.size() == 1 ? filter_.dtypes.front() : "",
                         .trace = filter_.trace,
                         .from = since_ > 0 && filter_.trace.empty() ? std::optional(since_) : std::nullopt,
                         .after = std::move(after),
                         .limit = paging_.limit - taken_});
    for (auto& record : page.records) offer(std::move(record), visited::kNew);
    if (!page.next.empty()) return "o" + page.next;
    return filter_.trace.empty() ? "" : "r";
  }

  std::string read_visited(std::string after) {
    Query query{.table = Table::visits,
                .prefix = step_id_in(filter_.trace, ""),
                .after = std::move(after),
                .limit = paging_.limit - taken_};
    const auto documents_in = [](const Page& visits) {
      return map_to(visits.records,
                    [](const Record& visit) { return std::string(string_at(visit.body, "document")); });
    };
    Page page = env_.store.list(query);
    if (query.limit = fitting(documents_in(page)); query.limit < page.records.size())
      page = env_.store.list(query);
    const auto ids = documents_in(page);
    auto documents = get_records(env_.store, Table::documents, ids);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (auto& document = documents[i]; is_others(document))
        offer(std::move(*document), string_at(page.records[i].body, "status"));
    }
    if (!page.next.empty()) return "r" + page.next;
    return shares_work(env_, trace_) ? "s" : "";
  }

  std::string read_shared(const std::string& after) {
    const auto shared = shared_work(env_, trace_, !after.empty());
    const auto page = page_of(shared->documents, after,
                              fitting(page_of(shared->documents, after, paging_.limit - taken_).values));
    auto documents = get_records(env_.store, Table::documents, page.values);
    const auto visits =
        get_records(env_.store, Table::visits,
                    map_to(page.values, [&](const std::string& id) { return visit_id(trace_.id, id); }));
    for (std::size_t i = 0; i < documents.size(); ++i) {
      if (auto& document = documents[i]; !visits[i] && is_others(document))
        offer(std::move(*document), visited::kUnchanged, true);
    }
    return page.next.empty() ? "" : "s" + page.next;
  }

  std::size_t fitting(const std::vector<std::string>& ids) const {
    return ids.size() < 2 ? 1 : env_.store.count_fitting(Table::documents, ids);
  }

  bool is_others(const std::optional<Record>& document) const {
    return document && document->id != trace_.root_id && !belongs_to(document->body, filter_.trace);
  }

  void offer(Record record, std::string_view reached, bool shared = false) {
    const Document& body = record.body;
    if (!filter_.dataset.empty() && dataset_of(body) != filter_.dataset) return;
    if (!filter_.dtypes.empty() && std::ranges::count(filter_.dtypes, dtype_of(body)) == 0) return;
    if (paging_.since && updated_at(body).value_or(0) < since_) return;
    bytes_ += footprint(body);
    if (visit_(std::move(record), reached, shared)) ++taken_;
  }

  const Env& env_;
  const DocumentFilter& filter_;
  const Paging& paging_;
  Visit visit_;
  // Documents are dated to the second.
  const Millis since_ = paging_.since.value_or(0) / 1000 * 1000;
  Trace trace_;
  std::size_t taken_ = 0;
  std::size_t bytes_ = 0;
};

// One dtype after another, since each has an index. A cursor is its place in the list, and a cursor within
// it.
Listing list_by_dtype(const Env& env, DocumentFilter filter, Paging paging) {
  const auto dtypes = std::exchange(filter.dtypes, {});
  std::string_view after = paging.after;
  const std::string number(after.empty() ? "0" : take_until(after, '~'));
  std::size_t place = std::strtoul(number.c_str(), nullptr, 10);
  if (place >= dtypes.size() || number != std::to_string(place)) throw_bad_cursor();
  paging.after = std::string(after);
  Listing listing;
  for (std::size_t bytes = 0; place < dtypes.size() && paging.limit > 0 && bytes < kPageBytes; ++place) {
    filter.dtypes = {dtypes[place]};
    Listing part = list_documents(env, filter, paging);
    paging.limit -= part.items.size();
    paging.after = std::move(part.next);
    for (auto& item : part.items)
      bytes += footprint(listing.items.emplace_back(std::move(item)).get_object());
    if (!paging.after.empty()) break;
  }
  if (place < dtypes.size()) listing.next = fmt::format("{}~{}", place, paging.after);
  return listing;
}

}  // namespace

void throw_no_document(std::string_view id) {
  throw NotFound(fmt::format("no document has the id \"{}\"", printable(id)));
}

Document get_document(const Env& env, const std::string& id) {
  auto document = fetch_document(env.store, id);
  if (!document) throw_no_document(id);
  return std::move(*document);
}

Listing list_documents(const Env& env, const DocumentFilter& filter, const Paging& paging) {
  if (filter.dtypes.size() > 1 && filter.trace.empty()) return list_by_dtype(env, filter, paging);
  Listing listing;
  const auto take = [&](Record record, std::string_view /*status*/, bool /*shared*/) {
    return listing.items.emplace_back(with_rev(std::move(record))), true;
  };
  listing.next = DocumentWalk(env, filter, paging, take).run();
  return listing;
}

Listing list_reached(const Env& env, const std::string& trace_id, const Paging& paging) {
  Listing listing;
  const auto take = [&](const Record& record, std::string_view reached, bool shared) {
    if (is_relation(record.body)) return false;
    listing.items.emplace_back(
        Document{{"id", record.id}, {"dtype", dtype_of(record.body)}, {"status", reached}});
    if (shared) listing.items.back().get_object()["shared"] = true;
    return true;
  };
  const DocumentFilter filter{.trace = trace_id};
  listing.next = DocumentWalk(env, filter, paging, take).run();
  return listing;
}

Listing list_events(const Env& env, const EventFilter& filter, const Paging& paging) {
  Query query{.table = Table::events,
              .actor = filter.actor,
              .type = filter.type,
              .trace = filter.trace,
              .newest_first = true,
              .after = paging.after,
              .limit = paging.limit};
  // Events are dated to the second.
  if (paging.since) query.from = *paging.since / 1000 * 1000;
  Page page = env.store.list(query);
  Listing listing{.next = std::move(page.next)};
  for (auto& record : page.records) listing.items.emplace_back(std::move(record.body));
  return listing;
}

}  // namespace starflow
