#include "cli/step_records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "model/envelope.hpp"
#include "model/json.hpp"
#include "model/lineage.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"

namespace starflow::cli {
namespace {

constexpr std::size_t kShownBytes = 2000;

std::string_view record_kind(const Document& record) {
  return record.empty() ? std::string_view() : std::string_view(record.begin()->key());
}

// The record's document, without what the clock and the order of the outputs decide.
Document steady_part(const Document& record) {
  const std::string_view kind = record_kind(record);
  Document document = object_at(record, kind);
  for (const std::string_view key : {"dateAdded", "dateUpdated", "date_added", "date_updated"})
    document.stable_erase(key);
  if (kind == "event") {
    for (const std::string_view key : {"_id", "timestamp"}) document.stable_erase(key);
  }
  // It follows from the content, so it would only repeat each difference.
  if (!lineage_in(document).empty())
    document.at("extensions").at(kLineageKey).as_object().stable_erase("output_hash");
  return document;
}

// What tells a record from the others of its step.
std::string record_title(const Document& record) {
  const std::string_view kind = record_kind(record);
  const Document& document = object_at(record, kind);
  std::string subject(document.empty() ? string_at(record, kind) : id_of(document));
  if (kind == "relate")
    subject = fmt::format("{} -{}-> {}", source_of(document), text(document, "predicate"),
                          join(targets_of(document)));
  if (kind == "event") subject = string_at(document, "eventType");
  if (kind == "left_out") subject = fmt::format("{} past max_fanout", integer_at(record, kind));
  return fmt::format("{} {}", kind, subject);
}

std::string describe_content(const Document& record) {
  Document document = steady_part(record);
  document.stable_erase("_id");
  if (!lineage_in(document).empty()) {
    Document& extensions = document.at("extensions").as_object();
    extensions.stable_erase(kLineageKey);
    if (extensions.empty()) document.stable_erase("extensions");
  }
  return printable(to_json(document), kShownBytes);
}

std::string describe_lineage(const Document& sent) {
  const Lineage lineage = Lineage::from_json(sent);
  return printable(
      fmt::format("lineage: {}; depth {}, hop {}, parent {}, trace {}", join(lineage.actor_path, " > "),
                  lineage.depth, lineage.hop, lineage.parent_id, lineage.trace_id),
      kShownBytes);
}

std::string shown_value(const json::value* value) {
  return value == nullptr ? "nothing" : printable(to_json(*value), 300);
}

void compare_members(const Document& expected, const Document& actual, const std::string& path,
                     std::vector<std::string>& lines) {
  const auto compare = [&](std::string_view key) {
    const json::value* wanted = expected.if_contains(key);
    const json::value* got = actual.if_contains(key);
    const bool both = wanted != nullptr && got != nullptr;
    if (both && wanted->is_object() && got->is_object()) {
      compare_members(wanted->get_object(), got->get_object(), path + printable(key) + '.', lines);
    } else if (!both || !same_value(*wanted, *got)) {
      lines.push_back(fmt::format("{}{}: expected {}, got {}", path, printable(key), shown_value(wanted),
                                  shown_value(got)));
    }
  };
  for (const auto& member : expected) compare(member.key());
  for (const auto& member : actual) {
    if (!expected.contains(member.key())) compare(member.key());
  }
}

// The document's members, and beside them the record's others.
Document comparable(const Document& record) {
  Document members = steady_part(record);
  for (const auto& member : record) {
    if (std::string_view(member.key()) != record_kind(record))
      members[fmt::format("({})", std::string_view(member.key()))] = member.value();
  }
  return members;
}

// By input and title. Those that share both are in the order of their text.
using RecordIndex = std::map<std::string, std::multimap<std::string, Document>>;

RecordIndex index_records(const std::vector<Document>& records) {
  RecordIndex index;
  std::string input;
  for (const auto& record : records) {
    const bool opens_step = record_kind(record) == "input";
    if (opens_step) input = record_title(record);
    Document members = comparable(record);
    std::string text;
    append_canonical_json(text, members);
    index[opens_step ? input : input + ": " + record_title(record)].emplace(std::move(text),
                                                                            std::move(members));
  }
  return index;
}

}  // namespace

std::string describe_record(const Document& record) {
  const std::string_view kind = record_kind(record);
  const Document& document = object_at(record, kind);
  std::string lines = (kind == "input" ? "" : "  ") + printable(record_title(record), kShownBytes);
  if (kind == "request") {
    if (!flag_at(record, "answered")) lines += " (no --reply is left for it)";
    return record.contains("body") ? lines + "\n    " + printable(string_at(record, "body"), kShownBytes)
                                   : lines;
  }
  if (record.contains("retry_after"))
    return fmt::format("{} (the actor would pause for {} s)", lines, integer_at(record, "retry_after"));
  if (kind == "error") return lines + (flag_at(record, "retry") ? " (would be retried)" : " (permanent)");
  if (kind == "event") return lines + ": " + shown_value(document.if_contains("details"));
  if (kind == "relate")
    return text(document, "note").empty() ? lines : lines + ": " + shown_value(field(document, "note"));
  if (kind == "tell") lines += fmt::format(" to {}", string_at(record, "actor"));
  if (!document.empty()) lines += "\n    " + describe_content(record);
  if (!lineage_in(document).empty()) lines += "\n    " + describe_lineage(lineage_in(document));
  return lines;
}

std::vector<std::string> record_differences(const std::vector<Document>& expected,
                                            const std::vector<Document>& actual) {
  RecordIndex wanted_index = index_records(expected);
  RecordIndex got_index = index_records(actual);
  for (const auto& entry : got_index) wanted_index.try_emplace(entry.first);

  std::vector<std::string> lines;
  for (auto& [title, wanted] : wanted_index) {
    const std::string shown = printable(title, kShownBytes);
    auto& got = got_index[title];
    std::deque<const Document*> unmet;
    for (const auto& [text, members] : wanted) {
      if (got.extract(text).empty()) unmet.push_back(&members);
    }
    for (const auto& entry : got) {
      if (unmet.empty()) {
        lines.push_back("+ " + shown + ": not expected");
      } else {
        compare_members(*unmet.front(), entry.second, "~ " + shown + ": ", lines);
        unmet.pop_front();
      }
    }
    lines.insert(lines.end(), unmet.size(), "- " + shown + ": expected, and missing");
  }
  return lines;
}

}  // namespace starflow::cli
