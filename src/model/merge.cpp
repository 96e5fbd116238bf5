#include "model/merge.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>
#include <vector>

#include "model/annotation.hpp"
#include "model/envelope.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/lineage.hpp"

namespace starflow {
namespace {

// An entity that thousands of documents lead to would otherwise grow, and be rewritten, without end. Its
// relations still name every way to it.
constexpr std::size_t kMostSourcesByFinding = 64;

bool is_empty_value(const json::value& value) {
  if (const auto* object = value.if_object()) {
    return std::ranges::all_of(*object, [](const auto& member) { return is_empty_value(member.value()); });
  }
  return value.is_null() || (value.is_string() && value.get_string().empty()) ||
         (value.is_array() && value.get_array().empty());
}

// "extensions" without the lineage and the annotation; null if nothing else is in it.
json::value own_extensions(const json::value& extensions) {
  const auto* object = extensions.if_object();
  if (object == nullptr) return extensions;
  json::object own;
  for (const auto& member : *object) {
    if (member.key() != kLineageKey && member.key() != kAnnotationKey)
      own.emplace(member.key(), member.value());
  }
  return own.empty() ? json::value() : json::value(std::move(own));
}

bool value_holds(const json::value* stored, const json::value& incoming) {
  if (is_empty_value(incoming)) return true;
  if (stored == nullptr) return false;
  if (!incoming.is_object() || !stored->is_object()) return same_value(*stored, incoming);
  return std::ranges::all_of(incoming.get_object(), [&](const auto& member) {
    return value_holds(stored->get_object().if_contains(member.key()), member.value());
  });
}

const json::key_value_pair* first_not_held(const Document& stored, const Document& incoming) {
  const auto* found = std::ranges::find_if_not(incoming, [&](const auto& member) {
    const std::string_view key = member.key();
    if (is_bookkeeping(incoming, key) || (key == "dataset" && dataset_of(stored) == dataset_of(incoming)))
      return true;
    if (key == "extensions") return value_holds(stored.if_contains(key), own_extensions(member.value()));
    return value_holds(stored.if_contains(key), member.value());
  });
  return found == incoming.end() ? nullptr : found;
}

enum class Empties { overwrite, skip };

bool merge_member(json::object& into, std::string_view key, const json::value& value, Empties empties) {
  if (empties == Empties::skip && is_empty_value(value)) return false;
  auto* present = into.if_contains(key);
  if (present != nullptr && present->is_object() && value.is_object()) {
    bool changed = false;
    for (const auto& member : value.get_object()) {
      changed = merge_member(present->get_object(), member.key(), member.value(), empties) || changed;
    }
    return changed;
  }
  if (present != nullptr && same_value(*present, value)) return false;
  into[key] = value;
  return true;
}

std::string canonical(const json::value& value) {
  std::string text;
  append_canonical_json(text, value);
  return text;
}

bool unite_sources(Document& document, const json::array& more, std::size_t most) {
  if (more.empty()) return false;
  json::value& sources = document["sources"];
  if (!sources.is_array()) sources.emplace_array();
  json::array& list = sources.get_array();
  const std::size_t before = list.size();
  if (before >= most) return false;
  std::unordered_set<std::string> known;
  for (const auto& source : list) known.insert(canonical(source));
  for (const auto& source : more) {
    if (list.size() < most && known.insert(canonical(source)).second) list.push_back(source);
  }
  return list.size() > before;
}

// As a source is written in the generation of `model`.
json::value in_generation(const json::value& source, const Document& model) {
  if (is_camel_case(model)) {
    if (source.is_object() && source.get_object().contains("schema")) return source;
    return json::object{{"schema", "org.starintel/core@1/source"}, {"id", source_name(source)}};
  }
  if (is_versioned(model) == source.is_object()) return source;
  return is_versioned(model) ? json::value(json::object{{"name", source}}) : json::value(source_name(source));
}

json::array sources_in_generation(const Document& document, const Document& model) {
  json::array sources;
  for (const auto& source : array_at(document, "sources")) {
    if (source.is_object() || source.is_string()) sources.push_back(in_generation(source, model));
  }
  return sources;
}

constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max();

}  // namespace

bool is_bookkeeping(const Document& document, std::string_view key) {
  return key == "_id" || key == "_rev" || key == "sources" || is_own_date(document, key) ||
         ((key == "id" || key == "rev") && is_camel_case(document));
}

std::string content_hash(const Document& document) {
  std::vector<const json::key_value_pair*> members;
  members.reserve(document.size());
  for (const auto& member : document) {
    if (!is_bookkeeping(document, member.key())) members.push_back(&member);
  }
  std::ranges::sort(members, {}, [](const auto* member) { return std::string_view(member->key()); });
  std::string text;
  text.reserve(1024);
  const auto append = [&](std::string_view key, const json::value& value) {
    append_json_string(text, key);
    append_canonical_json(text, value);
    text += ',';
  };
  for (const auto* member : members) {
    if (member->key() != "extensions") {
      append(member->key(), member->value());
    } else if (const json::value own = own_extensions(member->value()); !own.is_null()) {
      append(member->key(), own);
    }
  }
  return "sha256:" + sha256_hex(text);
}

bool already_holds(const Document& stored, const Document& incoming) {
  return first_not_held(stored, incoming) == nullptr;
}

std::string first_difference(const Document& stored, const Document& incoming) {
  const auto* member = first_not_held(stored, incoming);
  return member == nullptr ? std::string() : std::string(member->key());
}

Change merge_patch(Document& document, const Document& patch) {
  bool content = false;
  bool bookkeeping = unite_sources(document, array_at(patch, "sources"), kNoLimit);
  for (const auto& member : patch) {
    const std::string_view key = member.key();
    if (key == "extensions") {
      const json::value before = document.contains(key) ? own_extensions(document[key]) : json::value();
      if (!merge_member(document, key, member.value(), Empties::overwrite)) continue;
      (same_value(before, own_extensions(document[key])) ? bookkeeping : content) = true;
    } else if ((is_own_date(document, key) || !is_bookkeeping(document, key)) &&
               merge_member(document, key, member.value(), Empties::overwrite)) {
      (is_own_date(document, key) ? bookkeeping : content) = true;
    }
  }
  if (content) return Change::content;
  return bookkeeping ? Change::bookkeeping : Change::none;
}

Change merge_finding(Document& document, const Document& finding) {
  const bool sourced =
      unite_sources(document, sources_in_generation(finding, document), kMostSourcesByFinding);
  bool content = false;
  for (const auto& member : finding) {
    const std::string_view key = member.key();
    if (is_bookkeeping(document, key) || key == "version" || key == "schema_version" ||
        key == "schemaVersion" || is_bookkeeping(finding, key))
      continue;
    const bool changed = key == "extensions"
                             ? merge_member(document, key, own_extensions(member.value()), Empties::skip)
                             : merge_member(document, key, member.value(), Empties::skip);
    content = content || changed;
  }
  if (content) return Change::content;
  return sourced ? Change::bookkeeping : Change::none;
}

void carry_sources(Document& output, const Document& input, std::string_view actor) {
  const json::array own = sources_in_generation(output, output);
  json::array carried = sources_in_generation(input, output);
  output["sources"] = std::move(carried);
  unite_sources(output, own, kNoLimit);
  json::array& sources = output["sources"].get_array();
  json::value self = in_generation(json::string(actor), output);
  if (std::ranges::find(sources, self) == sources.end()) sources.push_back(std::move(self));
}

}  // namespace starflow
