#include "hosts/protocol.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

void allow_members(const Document& object, std::initializer_list<std::string_view> names) {
  for (const auto& member : object) {
    const std::string_view key = member.key();
    if (std::ranges::find(names, key) == names.end()) {
      throw ProtocolError(
          fmt::format("unknown member \"{}\"; valid here: {}", printable(key, 40), join(names)));
    }
  }
}

Document& object_member(Document& line, std::string_view name) {
  json::value& value = line.at(name);
  if (value.is_object()) return value.get_object();
  throw ProtocolError(fmt::format("\"{}\" must be an object, not {}", name, kind_name(value)));
}

// Empty when absent or null.
std::string text_member(const Document& object, std::string_view name) {
  const auto* value = object.if_contains(name);
  if (value != nullptr && !value->is_null() && !value->is_string()) {
    throw ProtocolError(fmt::format("\"{}\" must be a string, not {}", name, kind_name(*value)));
  }
  return std::string(string_at(object, name));
}

Ending reported_failure(const Document& line) {
  allow_members(line, {"error", "retry", "retry_after"});
  if (const auto* retry = line.if_contains("retry");
      retry != nullptr && !retry->is_bool() && !retry->is_null()) {
    throw ProtocolError("\"retry\" must be true or false");
  }
  std::string message = printable(text_member(line, "error"), 2000);
  if (message.empty()) message = "the actor reported an error with no message";
  const auto* wait = line.if_contains("retry_after");
  if (wait == nullptr || wait->is_null())
    return {true, flag_at(line, "retry") ? Failure::retryable(message) : Failure::permanent(message)};
  const double seconds = number_at(line, "retry_after", -1);
  if (seconds < 0) throw ProtocolError("\"retry_after\" must be a number of seconds, not negative");
  if (line.contains("retry") && line.at("retry") == false)
    throw ProtocolError(R"("retry_after" cannot go with "retry": false)");
  return {.ends_step = true, .pause = RetryAfter(message, std::chrono::duration<double>(seconds))};
}

std::size_t count_member(const Document& object, std::string_view name, std::size_t fallback) {
  const auto* value = object.if_contains(name);
  if (value == nullptr || value->is_null()) return fallback;
  if (value->is_int64() && value->get_int64() >= 0) return static_cast<std::size_t>(value->get_int64());
  throw ProtocolError(fmt::format("\"{}\" must be a whole number", name));
}

// Nothing if the line asks nothing.
std::optional<json::value> answer_to(const Document& line, Context& step) {
  const auto listed = [](std::vector<Document> documents) {
    return json::array(std::make_move_iterator(documents.begin()), std::make_move_iterator(documents.end()));
  };
  const RelatedOptions usual;
  if (line.contains("fetch")) {
    allow_members(line, {"fetch"});
    auto stored = step.fetch(text_member(line, "fetch"));
    return stored ? json::value(std::move(*stored)) : json::value();
  }
  if (line.contains("related")) {
    allow_members(line, {"related", "predicate", "dtype", "direction", "depth", "limit"});
    return listed(step.related(
        text_member(line, "related"),
        {text_member(line, "predicate"), text_member(line, "dtype"), text_member(line, "direction"),
         count_member(line, "depth", usual.depth), count_member(line, "limit", usual.limit)}));
  }
  if (!line.contains("search")) return std::nullopt;
  allow_members(line, {"search", "limit"});
  return listed(step.search(text_member(line, "search"), count_member(line, "limit", usual.limit)));
}

void apply_output(Document& line, Context& step) {
  if (line.contains("emit")) {
    allow_members(line, {"emit", "key", "predicate"});
    const EmitOptions options{text_member(line, "key"), text_member(line, "predicate")};
    step.emit(std::move(object_member(line, "emit")), options);
  } else if (line.contains("found")) {
    allow_members(line, {"found", "predicate"});
    step.found(text_member(line, "found"), text_member(line, "predicate"));
  } else if (line.contains("update")) {
    allow_members(line, {"update"});
    step.update(std::move(object_member(line, "update")));
  } else if (line.contains("target")) {
    allow_members(line, {"target"});
    step.target(std::move(object_member(line, "target")));
  } else if (line.contains("relate")) {
    allow_members(line, {"relate"});
    const Document& relation = object_member(line, "relate");
    allow_members(relation, {"source", "target", "predicate", "note"});
    step.relate({text_member(relation, "source"), text_member(relation, "target"),
                 text_member(relation, "predicate"), text_member(relation, "note")});
  } else if (line.contains("event")) {
    allow_members(line, {"event"});
    Document& event = object_member(line, "event");
    allow_members(event, {"eventType", "details"});
    const std::string type = text_member(event, "eventType");
    step.event(type, std::move(event["details"]));
  } else {
    throw ProtocolError(
        "expected one of emit, found, update, target, relate, event, fetch, related, search, done, error");
  }
}

}  // namespace

std::string step_line(const Context& step, std::string_view options) {
  std::string line = "{\"step\":";
  append_json_string(line, step.step());
  line += ",\"input\":";
  append_json(line, step.input());
  line += ",\"options\":";
  line += options;
  if (const Document* document = step.document()) {
    line += ",\"document\":";
    append_json(line, *document);
  }
  line += "}\n";
  return line;
}

Ending apply_line(std::string_view line, std::size_t max_nesting, Context& step) {
  Document members;
  try {
    // The line wraps a document in one more level.
    members = parse_object(line, max_nesting + 1);
  } catch (const Invalid& error) {
    throw ProtocolError(error.what());
  }
  if (members.contains("error")) return reported_failure(members);
  if (members.contains("done")) {
    allow_members(members, {"done"});
    if (!flag_at(members, "done")) throw ProtocolError("\"done\" must be true");
    return {true};
  }
  try {
    if (const auto answer = answer_to(members, step))
      return {.answer = "{\"result\":" + to_json(*answer) + "}\n"};
  } catch (const Failure& failure) {
    // The actor may be able to go on without this answer.
    if (failure.retry()) throw;
    return {.answer = to_json(Document{{"error", as_utf8(failure.what())}}) + '\n'};
  }
  apply_output(members, step);
  return {};
}

}  // namespace starflow
