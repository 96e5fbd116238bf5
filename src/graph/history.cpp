#include "graph/history.hpp"

#include "graph/documents.hpp"
#include "model/envelope.hpp"
#include "model/fields.hpp"
#include "model/text.hpp"
#include "pipeline/records/revision.hpp"
#include "pipeline/records/shelf.hpp"
#include "search/node.hpp"

namespace starflow {
namespace {

std::string author_of(const Revision& revision) {
  if (!revision.key_name.empty()) return revision.key_name;
  if (!revision.origin.input.empty())
    return revision.origin.actor.empty() ? "an actor" : revision.origin.actor;
  return revision.sources.empty() ? "a user" : join(revision.sources);
}

Document describe_revision(const Revision& revision) {
  json::array fields;
  for (const FieldChange& change : revision.changes) fields.emplace_back(change.describe());
  FieldWriter out{{{"time", revision.at > 0 ? json::value(format_time(revision.at)) : json::value()},
                   {"change", revision.kind},
                   {"by", author_of(revision)},
                   {"fields", std::move(fields)}}};
  out("actor", revision.origin.actor);
  out("input_id", revision.origin.input);
  out("trace_id", revision.origin.trace);
  out("sources", revision.sources);
  out("key", revision.key_name);
  out("retraction", revision.retraction);
  out("reason", revision.reason);
  return std::move(out.body);
}

// Most documents have no record of it.
Revision first_storing(const Env& env, const Graph& graph, const Document& document) {
  Revision revision{.kind = std::string(revised::kStored),
                    .origin = first_origins(env, {&document}).front().origin};
  graph.read({}, [&](sqlite::Connection& index, search::Recent& /*recent*/) {
    revision.at =
        search::Node::find(index, sighting_key(id_of(document)), id_of(document)).sightings().first();
  });
  if (revision.at == 0) revision.at = added_at(document).value_or(0);
  return revision;
}

}  // namespace

Listing list_history(const Env& env, const Graph& graph, const std::string& id, const Paging& paging) {
  const Whereabouts place = std::move(locate(env, {could_be_id(id) ? id : ""}).front());
  if (place.document() == nullptr) throw_no_document(id);
  Page page = env.store.list({.table = Table::history,
                              .link = id,
                              .newest_first = true,
                              .after = paging.after,
                              .limit = paging.limit});
  auto revisions = map_to(page.records, Revision::from_record);
  const Shelved& shelved = place.shelved;
  if (paging.after.empty() && !place.stored && !InForce(env).has_any(shelved.bars)) {
    const auto with = shelved.went_with.empty() ? std::nullopt : load_operation(env, shelved.went_with);
    revisions.insert(revisions.begin(), {.kind = std::string(revised::kRetracted),
                                         .at = shelved.went_at,
                                         .key_name = with ? with->key_name : "",
                                         .retraction = with ? with->id : "",
                                         .reason = with ? text_at(with->details, "reason") : ""});
  }
  if (page.next.empty() && (revisions.empty() || revisions.back().kind != revised::kStored))
    revisions.push_back(first_storing(env, graph, *place.document()));
  Listing listing{.next = std::move(page.next)};
  for (const Revision& revision : revisions) {
    if (revision.at >= paging.since.value_or(0)) listing.items.emplace_back(describe_revision(revision));
  }
  return listing;
}

}  // namespace starflow
