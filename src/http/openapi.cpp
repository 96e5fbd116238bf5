#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "http/routes.hpp"
#include "model/json.hpp"

namespace starflow::http {
namespace {

// Each schema's members, by type. A name that ends in "?" is optional.
constexpr std::string_view kShapes = R"({
  "Object": {},
  "Ok": {"status": "string"},
  "Ready": {"status": "string", "stalls": "array"},
  "Compaction": {"bytes_before": "integer", "bytes_after": "integer"},
  "Error": {"status": "string", "code": "string", "msg": "string", "correlation_id?": "string"},
  "Document": {"_id?": "string", "_rev?": "string", "dtype?": "string", "dataset?": "string", "sources?": "array"},
  "Patch": {"dtype?": "string"},
  "Target": {"target?": "string", "delay?": "number", "recurring?": "boolean", "options?": "array", "scope?": "object",
             "report_changes?": "boolean"},
  "BulkResult": {"total": "integer", "succeeded": "integer", "failed": "integer", "errors": "array", "dead_letters": "integer",
                 "retracted?": "integer", "found?": "object", "outcomes?": "object"},
  "Import": {"source_id": "string", "name": "string", "format": "string", "dataset": "string", "found": "object",
             "repeats": "integer", "relations": "integer", "skipped": "object", "rejected": "integer", "errors": "array",
             "trace_id?": "string", "stored?": "integer", "duplicates?": "integer", "retracted?": "integer",
             "dead_letters?": "integer", "indicators?": "array"},
  "Event": {"_id": "string", "timestamp": "number", "actorName": "string", "eventType": "string"},
  "Schedule": {"id": "string", "actor": "string", "target": "string", "dataset": "string", "every": "number",
               "next": "string", "last_trace": "string", "report_changes?": "boolean"},
  "ScheduleChange": {"id?": "string", "every?": "number", "report_changes?": "boolean"},
  "Actor": {"name": "string", "enabled": "boolean", "on": "array", "repeatable": "boolean", "transient": "boolean",
            "concurrency": "integer", "rate": "number", "timeout": "number", "backlog": "integer", "done": "integer",
            "retried": "integer", "failed": "integer", "contacts": "string", "max_tlp": "string", "key?": "object",
            "cache?": "number", "refresh?": "number", "quotas": "array", "waiting?": "object", "waiting_steps": "integer"},
  "Budgets": {"max_depth?": "integer", "max_hops?": "integer", "max_documents?": "integer", "max_fanout?": "integer"},
  "Trace": {"id": "string", "root_id": "string", "state": "string", "origin": "string", "started": "string",
            "budgets": "object", "counts": "object", "stops": "object", "waiting_on": "array", "target?": "string",
            "actor?": "string", "waiting?": "array"},
  "Step": {"id": "string", "actor": "string", "input_id": "string", "state": "string", "depth": "integer",
           "outputs": "array", "updates": "array", "parent_id?": "string", "reason?": "string", "message?": "string",
           "shared?": "boolean", "owner?": "string", "owner_state?": "string", "left_out?": "integer", "due?": "string",
           "waiting?": "string"},
  "Reached": {"id": "string", "dtype": "string", "status": "string", "shared?": "boolean"},
  "Diff": {"before": "string", "after": "string", "appeared": "array", "changed": "array", "gone": "array",
           "not_looked_at": "array", "changes": "array", "relations_appeared": "array", "relations_gone": "array"},
  "Why": {"id": "string", "chains": "array", "more_chains": "boolean", "origins": "array", "more_origins": "boolean",
          "not_run": "array", "retracted?": "object"},
  "Retract": {"values?": "array", "query?": "string", "trace?": "string", "actor?": "string", "dataset?": "string",
              "dtype?": "string", "reason?": "string", "dry_run?": "boolean"},
  "Retraction": {"id?": "string", "time?": "string", "state?": "string", "key?": "string", "reason?": "string",
                 "ids?": "array", "named?": "integer", "query?": "string", "trace?": "string", "actor?": "string",
                 "dtype?": "string", "rerun?": "string", "removed?": "object", "stayed?": "object", "removed_ids?": "array",
                 "stayed_ids?": "array", "datasets?": "array", "cancelled_steps?": "integer", "already?": "boolean",
                 "dry_run?": "boolean"},
  "Restored": {"id": "string", "restored": "object"},
  "Rerun": {"actor": "string", "query?": "string", "dataset?": "string", "all?": "boolean", "replace?": "boolean",
            "dtype?": "string", "dry_run?": "boolean"},
  "RerunStarted": {"actor": "string", "inputs": "integer", "input_ids": "array", "trace_id?": "string",
                   "dry_run?": "boolean"},
  "Tag": {"values?": "array", "query?": "string", "dataset?": "string", "add?": "array", "remove?": "array",
          "dtype?": "string", "note?": "string"},
  "Tagged": {"matched": "integer", "changed": "integer", "failed": "integer", "errors": "array"},
  "Revision": {"time": ["string", "null"], "change": "string", "by": "string", "fields": "array", "actor?": "string",
               "input_id?": "string", "trace_id?": "string", "sources?": "array", "key?": "string",
               "retraction?": "string", "reason?": "string"},
  "Dataset": {"name": "string", "documents": "integer", "relations": "integer", "dtypes": "object"},
  "Erased": {"name": "string", "documents": "integer", "traces": "integer", "dead_letters": "integer",
             "retractions": "integer"},
  "Key": {"name": "string", "role": "string", "created?": "string", "key?": "string"},
  "DeadLetter": {"id": "string", "time": "string", "reason": "string", "message": "string", "exchange": "string",
                 "routing_key": "string", "body?": "string", "body_base64?": "string", "cut?": "boolean",
                 "actor?": "string", "trace_id?": "string", "step?": "string", "message_id?": "string"},
  "LetterCounts": {"count": "integer", "reasons": "object", "actors": "object", "more": "boolean", "after": "string"},
  "Count": {"count": "integer"},
  "Summary": {"count": "integer", "dtypes": "object", "datasets": "object", "exact": "array", "retracted": "array"},
  "Shown": {"id": "string", "document": "object", "first_seen": ["string", "null"], "last_seen": ["string", "null"],
            "sightings": "array", "relations": "array", "more_relations": "boolean"},
  "Walked": {"id": "string", "document?": "object", "depth": "integer", "from?": "string",
             "relations?": ["array", "object"]},
  "Rows": {"rows": "array"},
  "Hits": {"total_rows": "integer", "bookmark": "string", "rows": "array"},
  "Data": {"status": "string", "data": "object"},
  "KeyedTarget": {"status": "string", "target_id": "string", "request_id": "string"},
  "Replayed": {"id": "string", "outcome": "string", "trace_id?": "string", "step?": "string", "msg?": "string"}
})";

Document component_schemas() {
  Document schemas;
  for (const auto& shape : parse_object(kShapes)) {
    Document properties;
    json::array required;
    for (const auto& member : shape.value().get_object()) {
      const std::string_view name = std::string_view(member.key()).substr(0, member.key().find('?'));
      properties[name] = Document{{"type", member.value()}};
      if (name == member.key()) required.emplace_back(name);
    }
    schemas[shape.key()] = Document{
        {"type", "object"}, {"properties", std::move(properties)}, {"required", std::move(required)}};
  }
  return schemas;
}

Document schema_for(std::string_view name) {
  if (name.starts_with('['))
    return {{"type", "array"}, {"items", schema_for(name.substr(1, name.size() - 2))}};
  const auto colon = name.find(':');
  if (colon == std::string_view::npos) return {{"$ref", fmt::format("#/components/schemas/{}", name)}};
  const std::string_view plural = name.substr(0, colon);
  Document properties;
  properties[plural] = schema_for(fmt::format("[{}]", name.substr(colon + 1)));
  properties["next"] = Document{{"type", json::array{"string", "null"}}};
  return {{"type", "object"},
          {"properties", std::move(properties)},
          {"required", json::array{json::string(plural), "next"}}};
}

Document content_for(std::string_view name) {
  Document content;
  if (name.find('/') == std::string_view::npos) {
    content["application/json"] = Document{{"schema", schema_for(name)}};
    return content;
  }
  for (auto space = name.find(' '); space != std::string_view::npos; space = name.find(' ')) {
    content[name.substr(0, space)] = Document();
    name.remove_prefix(space + 1);
  }
  content[name] = Document();
  return content;
}

Document parameter_for(std::string_view name, bool in_path) {
  return {{"name", name},
          {"in", in_path ? "path" : "query"},
          {"required", in_path},
          {"schema", Document{{"type", name == "limit" ? "integer" : "string"}}}};
}

Document operation_for(const Route& route) {
  json::array parameters;
  if (const auto open = route.path.find('{'); open != std::string_view::npos) {
    parameters.emplace_back(
        parameter_for(route.path.substr(open + 1, route.path.find('}') - open - 1), true));
  }
  for (const std::string_view name : route.parameters) parameters.emplace_back(parameter_for(name, false));
  Document operation{{"summary", route.summary}, {"parameters", std::move(parameters)}};
  if (!route.body.empty()) operation["requestBody"] = Document{{"content", content_for(route.body)}};
  operation["responses"] =
      Document{{"200", Document{{"description", "Done"}, {"content", content_for(route.answer)}}},
               {"default", Document{{"description", "An error"}, {"content", content_for("Error")}}}};
  if (route.answer == "KeyedTarget")
    operation["responses"].as_object()["201"] = json::value(operation["responses"].at("200"));
  if (!route.open) operation["x-role"] = kKeyRoleNames.at(static_cast<std::size_t>(route.least_role()));
  if (route.open) operation["security"] = json::array();
  return operation;
}

}  // namespace

Document openapi_document() {
  Document paths;
  for (const auto& route : routes()) {
    std::string method(route.method);
    std::ranges::transform(method, method.begin(), [](unsigned char letter) { return std::tolower(letter); });
    paths.emplace(route.path, Document()).first->value().get_object()[method] = operation_for(route);
  }
  Document document = parse_object(R"({
    "openapi": "3.1.0",
    "info": {"title": "Starflow", "version": ")" STARFLOW_VERSION R"("},
    "security": [{"key": []}, {}],
    "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
  })");
  document["paths"] = std::move(paths);
  document["components"].get_object()["schemas"] = component_schemas();
  return document;
}

}  // namespace starflow::http
