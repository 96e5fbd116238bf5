#include "service/documents.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"
#include "pipeline/expiry.hpp"
#include "pipeline/reaches.hpp"
#include "pipeline/records.hpp"
#include "pipeline/schedules.hpp"
#include "pipeline/step.hpp"
#include "pipeline/trace.hpp"
#include "pipeline/writer.hpp"

namespace starflow {
namespace {

// Bounds the work of one page when a filter passes little.
constexpr int kMostReads = 50;

[[noreturn]] void throw_no_document(std::string_view id) {
  throw NotFound(fmt::format("no document has the id \"{}\"", printable(id)));
}

// Walks a trace's documents in three parts: the root, its own, and those that it has a reach for. Without a
// trace there is only the second. A cursor is the part's letter, then the store's cursor.
class DocumentWalk {
 public:
  // Returns whether it took the document.
  using Visit = std::function<bool(Record, std::string_view status)>;

  DocumentWalk(const Env& env, const DocumentFilter& filter, const Paging& paging, Visit visit)
      : env_(env), filter_(filter), paging_(paging), visit_(std::move(visit)) {
    if (filter.trace.empty()) return;
    if (const auto record = get_one(env.store, Table::traces, trace_key(filter.trace)))
      trace_ = Trace::from_json(record->body);
  }

  std::string run() {
    std::string cursor = paging_.after;
    if (cursor.empty()) {
      read_root();
      cursor = "o";
    }
    if (cursor.front() != 'o' && cursor.front() != 'r') throw Invalid("after is not a cursor from this list");
    for (int reads = 0;
         !cursor.empty() && taken_ < paging_.limit && bytes_ < kPageBytes && reads < kMostReads; ++reads) {
      cursor = cursor.front() == 'o' ? read_own(cursor.substr(1)) : read_reached(cursor.substr(1));
    }
    return cursor;
  }

 private:
  void read_root() {
    if (!could_be_id(trace_.root_id)) return;
    auto root = get_one(env_.store, Table::documents, trace_.root_id);
    if (!root || belongs_to(root->body, trace_.id)) return;
    if (trace_.origin == origin::kFiring) return offer(std::move(*root), status::kUnchanged);
    offer(std::move(*root), trace_.origin == origin::kUpdate ? status::kChanged : status::kNew);
  }

  std::string read_own(std::string after) {
    Page page = env_.store.list({.dataset = filter_.dataset,
                                 .dtype = filter_.dtype,
                                 .trace = filter_.trace,
                                 .after = std::move(after),
                                 .limit = paging_.limit - taken_});
    for (auto& record : page.records) offer(std::move(record), status::kNew);
    if (!page.next.empty()) return "o" + page.next;
    return filter_.trace.empty() ? "" : "r";
  }

  std::string read_reached(std::string after) {
    const Page page = env_.store.list({.table = Table::reaches,
                                       .prefix = step_id_in(filter_.trace, ""),
                                       .after = std::move(after),
                                       .limit = paging_.limit - taken_});
    if (page.records.empty()) return "";
    std::vector<std::string> ids;
    ids.reserve(page.records.size());
    for (const auto& reach : page.records) ids.emplace_back(string_at(reach.body, "document"));
    auto documents = env_.store.get(Table::documents, ids);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      auto& document = documents[i];
      if (!document || ids[i] == trace_.root_id || belongs_to(document->body, filter_.trace)) continue;
      offer(std::move(*document), string_at(page.records[i].body, "status"));
    }
    return page.next.empty() ? "" : "r" + page.next;
  }

  void offer(Record record, std::string_view reached) {
    const Document& body = record.body;
    if (!filter_.dataset.empty() && dataset_of(body) != filter_.dataset) return;
    if (!filter_.dtype.empty() && dtype_of(body) != filter_.dtype) return;
    if (paging_.since && updated_at(body).value_or(0) < *paging_.since / 1000 * 1000) return;
    bytes_ += footprint(body);
    if (visit_(std::move(record), reached)) ++taken_;
  }

  const Env& env_;
  const DocumentFilter& filter_;
  const Paging& paging_;
  Visit visit_;
  Trace trace_;
  std::size_t taken_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

Document get_document(const Env& env, const std::string& id) {
  auto record = could_be_id(id) ? get_one(env.store, Table::documents, id) : std::nullopt;
  if (!record) throw_no_document(id);
  return with_rev(std::move(*record));
}

void delete_document(const Env& env, const std::string& id) {
  if (!could_be_id(id)) throw_no_document(id);
  env.store.transaction([&] {
    if (!remove_one(env.store, Table::documents, id)) throw_no_document(id);
    remove_one(env.store, Table::marks, first_content_mark(id));
    remove_one(env.store, Table::schedules, schedule_id(id));
    forget_input(env, id);
  });
}

Listing list_documents(const Env& env, const DocumentFilter& filter, const Paging& paging) {
  Listing listing;
  const auto take = [&](Record record, std::string_view /*status*/) {
    return listing.items.emplace_back(with_rev(std::move(record))), true;
  };
  listing.next = DocumentWalk(env, filter, paging, take).run();
  return listing;
}

Listing list_reached(const Env& env, const std::string& trace_id, const Paging& paging) {
  Listing listing;
  const auto take = [&](const Record& record, std::string_view reached) {
    if (is_relation(record.body)) return false;
    listing.items.emplace_back(
        Document{{"id", record.id}, {"dtype", dtype_of(record.body)}, {"status", reached}});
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
