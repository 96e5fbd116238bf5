#include "backends/couchdb/views.hpp"

#include <fmt/core.h>

#include <array>

#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/keys.hpp"

namespace starflow::couchdb {
namespace {

constexpr Millis kViewTimeout = 30'000;

// The rules of ports/keys.cpp, in the JavaScript that every CouchDB 3 has.
constexpr std::string_view kMapOfUsers = R"(function (doc) {{
  function text(value) {{ return typeof value === "string" ? value : ""; }}
  function member(value, name) {{ return value !== null && typeof value === "object" ? value[name] : undefined; }}
  function millis(seconds) {{
    if (typeof seconds !== "number") return 0;
    return (seconds < 0 ? -1 : 1) * Math.round(Math.min(Math.abs(seconds), 1e11) * 1000);
  }}
  var key = [{}];
  if (key.indexOf("") < 0) emit(key, null);
}})";

// The rules of model/relation.cpp.
constexpr std::string_view kMapOfTargets = R"(function (doc) {
  function text(value) { return typeof value === "string" ? value : ""; }
  function id(end) {
    if (end === null || typeof end !== "object") return text(end);
    return text(end.document_id) || text(end.id) || text(end.entity_id) || text(end.external_id);
  }
  if (doc.dtype !== "relation") return;
  var data = doc.data !== null && typeof doc.data === "object" ? doc.data : {};
  var ids = Array.isArray(data.object) && data.object.length > 0 ? data.object.map(id)
          : [doc.schemaVersion === "0.10.1" ? id(doc.destination)
             : id(data.object) || text(data.target === undefined ? doc.target : data.target)];
  ids.sort().forEach(function (end, i) { if (end !== "" && end !== ids[i - 1]) emit([end], null); });
})";

// The rules of Keys::parents.
constexpr std::string_view kMapOfParents = R"(function (doc) {
  function text(value) { return typeof value === "string" ? value : ""; }
  function member(value, name) { return value !== null && typeof value === "object" ? value[name] : undefined; }
  function field(name) { return text(member(doc.data, name) === undefined ? doc[name] : doc.data[name]); }
  function id(end) {
    if (end === null || typeof end !== "object") return text(end);
    return text(end.document_id) || text(end.id) || text(end.entity_id) || text(end.external_id);
  }
  var parent = text(member(member(doc.extensions, "star_server"), "parent_id"));
  var subject = doc.dtype === "target" ? field("target") : doc.dtype !== "relation" ? ""
              : doc.schemaVersion === "0.10.1" ? id(doc.source) : id(member(doc.data, "subject")) || field("source");
  if (parent !== "") emit([parent], null);
  if (subject !== "" && subject !== parent) emit([subject], null);
})";

// The rules of updated_at in model/envelope.cpp, and of parse_time.
constexpr std::string_view kDateOfUpdate = R"((function () {
    var date = (doc.schemaVersion === "0.10.1" ? [doc.updatedAt, doc.createdAt]
                : [doc.date_updated, doc.dateUpdated, doc.date_added, doc.dateAdded]).filter(function (each) {
      return typeof each === "number" || typeof each === "string";
    })[0];
    var m = /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt ](\d\d?):(\d\d?):(\d\d?)(?:\.\d*)?\s*(?:[Zz]|([+-])(\d\d):?(\d\d)?))?$/.exec(text(date));
    var offset = m && m[7] ? (m[7] + "60000") * (m[8] * 60 + +(m[9] || 0)) : 0;
    var at = m ? Date.UTC(m[1], m[2] - 1, m[3], m[4] || 0, m[5] || 0, m[6] || 0) - offset : millis(date);
    return at > 0 ? at : "";
  })())";

struct UsersKey {
  Table table;
  std::string_view name;
  std::string Query::*filter;
  std::string_view script;
};

constexpr std::array<UsersKey, 6> kUsersKeys = {{
    {Table::documents, "dataset", &Query::dataset, R"(text(doc.dataset) || "default")"},
    {Table::documents, "dtype", &Query::dtype, "text(doc.dtype)"},
    {Table::documents, "trace", &Query::trace,
     R"(text(member(member(doc.extensions, "star_server"), "trace_id")))"},
    {Table::events, "actor", &Query::actor, "text(doc.actorName)"},
    {Table::events, "type", &Query::type, "text(doc.eventType)"},
    {Table::events, "trace", &Query::trace, "text(doc.traceId)"},
}};

// By default CouchDB compares keys as a dictionary would, and takes some different strings as equal.
Document bytewise_view(std::string_view map) {
  return {{"map", map}, {"options", Document{{"collation", "raw"}}}};
}

// A design document is never updated in place, so one whose views change needs a new name.
Design design_of(std::string_view name, Document views) {
  return {fmt::format("/_design/starflow-1-{}", name), {{"autoupdate", false}, {"views", std::move(views)}}};
}

// A design document for each combination of filters, so that a query brings only its own index up to date.
std::optional<Selection> select_users_view(const Query& query) {
  if (!query.link.empty())
    return Selection{select_by(Table::documents, By::link).view, json::array(1, json::value(query.link))};
  Selection selection;
  std::vector<std::string_view> names;
  std::vector<std::string_view> scripts;
  for (const auto& key : kUsersKeys) {
    if (key.table != query.table || (query.*key.filter).empty()) continue;
    selection.key.emplace_back(query.*key.filter);
    names.push_back(key.name);
    scripts.push_back(key.script);
  }
  if (is_in_time_order(query)) {
    names.emplace_back("time");
    scripts.push_back(query.table == Table::events ? "millis(doc.timestamp)" : kDateOfUpdate);
  }
  if (names.empty()) return std::nullopt;
  const auto map = fmt::format(kMapOfUsers, join(scripts));
  selection.view = {design_of(join(names, "-"), {{"index", bytewise_view(map)}}), "index"};
  return selection;
}

}  // namespace

Design own_design() {
  auto tally = bytewise_view(
      "function (doc) { if (!doc.counts) return; var own = {}; for (var name in doc.counts) "
      "if (name.charAt(0) == '@') emit(doc.trace + name, {sum: doc.counts[name]}); "
      "else own[name] = doc.counts[name]; emit(doc.trace, own); }");
  tally["reduce"] = "_sum";
  auto index = bytewise_view("function (doc) { for (var i in doc.keys) emit(doc.keys[i], null); }");
  return design_of("records", {{"tally", std::move(tally)}, {"index", std::move(index)}});
}

Selection select_by(Table table, By by) {
  if (is_own(table)) return {{own_design(), "index"}, json::array(1, json::value(keys_by(table, by)))};
  return {{by == By::link ? design_of("targets", {{"index", bytewise_view(kMapOfTargets)}})
                          : design_of("parents", {{"index", bytewise_view(kMapOfParents)}}),
           "index"}};
}

View tally_view() { return {own_design(), "tally"}; }

std::optional<Selection> select_view(const Query& query) {
  if (!is_own(query.table)) return select_users_view(query);
  if (query.link.empty() && !is_in_time_order(query)) return std::nullopt;
  Selection selection{.view = {own_design(), "index"}};
  selection.key.emplace_back(query.list.empty() ? std::string(table_name(query.table))
                                                : lists_of(query.table));
  if (const auto& name = query.list.empty() ? query.link : query.list; !name.empty())
    selection.key.emplace_back(name);
  return selection;
}

bool read_view(Server& server, Table table, const View& view, const Document& parameters,
               const RowVisitor& visit) {
  const Request request{.database = server.database(table),
                        .path = fmt::format("{}/_view/{}", view.design.path, view.name),
                        .body = to_json(parameters),
                        .is_view = true,
                        .timeout = kViewTimeout};
  const Reply reply = stream_rows(server, request, visit, [](const Reply& failure) {
    return failure.status == 404 || is_too_large(failure);
  });
  if (reply.status != 404) return reply.ok();
  const auto made =
      server.call({.method = "PUT",
                   .database = request.database,
                   .path = view.design.path,
                   .body = to_json(view.design.body)},
                  [](const Reply& failure) { return failure.status == 409 || failure.denied(); });
  if (made.denied()) {
    throw Unavailable(
        fmt::format("this listing needs an index in {}: make the CouchDB user an admin of that database ({})",
                    request.database, made.describe()));
  }
  return stream_rows(server, request, visit, is_too_large).ok();
}

}  // namespace starflow::couchdb
