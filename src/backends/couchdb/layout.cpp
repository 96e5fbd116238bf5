#include "backends/couchdb/layout.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/keys.hpp"

namespace starflow::couchdb {
namespace {

constexpr std::size_t kLongestStem = 200;
constexpr std::size_t kLargestPlainBody = 4096;
constexpr std::size_t kLargestInlineBody = 1'000'000;
constexpr std::size_t kZlibBestRatio = 1032;
constexpr std::string_view kInexactMark = "_inexact";

void append_name(std::string& out, std::string_view name) {
  out += ',';
  append_json_string(out, name);
  out += ':';
}

void append_users_members(std::string& out, const Write& write) {
  for (const auto& member : *write.body) {
    const std::string_view name = member.key();
    if (name == "_id" || name == "_rev") continue;
    if (name == kInexactMark) throw Invalid("the stored document has a value that a rewrite would alter");
    // An update carries the stubs that it read, and CouchDB keeps those attachments.
    if (name.starts_with('_') && (name != "_attachments" || write.rev.empty())) {
      throw Invalid(fmt::format("CouchDB reserves the field \"{}\"", printable(name)));
    }
    append_name(out, name);
    append_json(out, member.value());
  }
}

void append_own_keys(std::string& out, Table table, const Document& body) {
  const Keys keys = keys_of(table, body);
  json::array listed_by;
  if (is_in_time_order(table)) listed_by.emplace_back(json::array{table_name(table), keys.at});
  if (!keys.links.empty() && table != Table::schedules) {
    auto& link = listed_by.emplace_back(json::array{table_name(table), keys.links.front()}).as_array();
    if (is_in_time_order(table)) link.emplace_back(keys.at);
  }
  if (!keys.list.empty()) listed_by.emplace_back(json::array{lists_of(table), keys.list, keys.at});
  for (const std::string_view parent : keys.parents) {
    if (!parent.empty()) listed_by.emplace_back(json::array{keys_by(table, By::parent), parent});
  }
  if (!keys.trace.empty() && holds_provenance(table))
    listed_by.emplace_back(json::array{keys_by(table, By::trace), keys.trace});
  if (!listed_by.empty()) {
    append_name(out, "keys");
    append_json(out, listed_by);
  }
  const auto& counts = object_at(body, "counts");
  if (!keys.trace.empty() && !counts.empty() && is_tallied(table)) {
    append_name(out, "trace");
    append_json_string(out, keys.trace);
    append_name(out, "counts");
    append_json(out, counts);
  }
}

std::string deflated(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::string bytes(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(bytes.data()), &size, reinterpret_cast<const Bytef*>(text.data()),
                text.size(), Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  bytes.resize(size);
  return bytes;
}

std::string inflated(std::string_view bytes, uLongf size) {
  std::string text(std::min<std::size_t>(size, kZlibBestRatio * bytes.size()), '\0');
  size = text.size();
  const int result = uncompress(reinterpret_cast<Bytef*>(text.data()), &size,
                                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  if (result != Z_OK) throw Invalid(fmt::format("its body cannot be inflated ({})", zError(result)));
  text.resize(size);
  return text;
}

void append_own_members(std::string& out, Table table, const Document& body) {
  append_own_keys(out, table, body);
  const auto text = to_json(body);
  if (text.size() <= kLargestPlainBody) {
    append_name(out, "body");
    return append_json_string(out, text);
  }
  append_name(out, "size");
  out += std::to_string(text.size());
  const auto data = packed_text(text);
  if (data.size() <= kLargestInlineBody) {
    append_name(out, "zlib");
    append_json_string(out, data);
  } else {
    // Of a type that CouchDB spends no time compressing.
    out += R"(,"_attachments":{"zlib":{"content_type":"application/octet-stream","data":")";
    out += data;
    out += "\"}}";
  }
}

Document own_body(const Document& stored) {
  try {
    if (stored.contains("body")) return parse_object(string_at(stored, "body"));
    const auto& attachment = object_at(object_at(stored, "_attachments"), "zlib");
    const auto data = attachment.empty() ? string_at(stored, "zlib") : string_at(attachment, "data");
    return parse_object(inflated(from_base64(data).value_or(""), inflated_size(stored)));
  } catch (const Invalid& error) {
    throw Unavailable(fmt::format("the record {} in CouchDB is damaged; mend or delete it: {}",
                                  printable(string_at(stored, "_id")), error.what()));
  }
}

std::string opening_of(Table table, const Write& write) {
  if (!is_record_id(table, write.id))
    throw Invalid("an id must be UTF-8, not empty, and not start with an underscore");
  std::string out;
  out.reserve(1024);
  out += R"({"_id":)";
  append_json_string(out, stored_id(table, write.id));
  if (!write.rev.empty()) {
    append_name(out, "_rev");
    append_json_string(out, write.rev);
  }
  return out;
}

}  // namespace

Databases::Databases(const std::string& stem)
    : documents(stem), events(stem + "-event-source"), own(stem + "-starflow") {
  if (stem.empty() || stem.size() > kLongestStem || stem.front() < 'a' || stem.front() > 'z' ||
      stem.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_$()+-/") != std::string::npos) {
    throw UsageError(
        fmt::format("the database name \"{}\" must start with a-z, and be at most {} of a-z, 0-9 and _$()+-/",
                    printable(stem), kLongestStem));
  }
}

const std::string& Databases::of(Table table) const {
  if (is_own(table)) return own;
  return table == Table::documents ? documents : events;
}

std::string keys_by(Table table, By by) {
  return std::string(table_name(table))
      .append(by == By::parent  ? " parents"
              : by == By::trace ? " traces"
                                : "");
}

std::string lists_of(Table table) { return fmt::format("{} lists", table_name(table)); }

bool is_record_id(Table table, std::string_view id) {
  return is_utf8(id) && (is_own(table) || (!id.empty() && id.front() != '_'));
}

std::string stored_id(Table table, std::string_view id) {
  return is_own(table) ? fmt::format("{}/{}", table_name(table), id) : std::string(id);
}

std::string encode(Table table, const Write& write) {
  std::string out = opening_of(table, write);
  if (write.body == nullptr) {
    out += R"(,"_deleted":true)";
  } else if (is_own(table)) {
    append_own_members(out, table, *write.body);
  } else {
    append_users_members(out, write);
  }
  out += '}';
  return out;
}

std::string encode_in_parts(Table table, const Write& write, const Document& members) {
  std::string out = opening_of(table, write);
  append_own_keys(out, table, *write.body);
  return out.append(",").append(to_json(members).substr(1));
}

std::string packed_text(std::string_view text) { return to_base64(deflated(text)); }

std::size_t inflated_size(const Document& own) { return static_cast<std::size_t>(integer_at(own, "size")); }

Record decode(Table table, Document stored, bool exactly) {
  Record record{.id = std::string(string_at(stored, "_id")), .rev = std::string(string_at(stored, "_rev"))};
  if (is_own(table)) {
    record.id.erase(0, table_name(table).size() + 1);
    record.body = own_body(stored);
  } else {
    stored.stable_erase("_rev");
    if (!exactly) stored[kInexactMark] = true;
    record.body = std::move(stored);
  }
  return record;
}

}  // namespace starflow::couchdb
