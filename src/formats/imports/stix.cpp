#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "formats/imports/marked_findings.hpp"
#include "formats/imports/readers.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

bool is_stix_object(const json::value& value) {
  if (!value.is_object()) return false;
  const std::string_view type = string_at(value.get_object(), "type");
  return !type.empty() && string_at(value.get_object(), "id").starts_with(std::string(type) + "--");
}

// Of a bundle, a TAXII envelope, a bare list, or one object.
std::span<const json::value> stix_objects(const json::value& file) {
  const bool is_bundle =
      file.is_object() && (string_at(file.get_object(), "type") == "bundle" || !is_stix_object(file));
  const json::array* list = is_bundle ? &array_at(file.get_object(), "objects") : file.if_array();
  return list != nullptr ? std::span(list->data(), list->size()) : std::span(&file, 1);
}

std::string scalar_text(const json::value* value) {
  return value == nullptr ? "" : value->is_string() ? std::string(value->get_string()) : to_json(*value);
}

class StixReader {
 public:
  StixReader(const json::value& file, Findings& findings) : found_(findings) {
    for (const auto& [id, level] : kTlpMarkings) tlp_of_["marking-definition--" + std::string(id)] = level;
    for (const auto& value : stix_objects(file)) {
      value.is_object() ? objects_.push_back(&value.get_object()) : found_.skip({});
    }
  }

  void read() {
    for (const Document* object : objects_) {
      if (string_at(*object, "type") == "marking-definition") read_marking(*object);
    }
    // What a report or an observation holds is under its marking too.
    for (const Document* object : objects_) {
      const std::string level(string_at(details_of(*object), "tlp"));
      for (const auto& held : array_at(*object, "object_refs"))
        tighten_tlp(inherited_[scalar_text(&held)], level);
    }
    for (const Document* object : objects_)
      read_object(*object, std::string(string_at(*object, "id")), details_of(*object));
    for (const auto& [source, type, target, details] : references_) {
      if (!found_.relate(values_of_[source], type, values_of_[target], details)) found_.skip("relationship");
    }
    found_.report();
  }

 private:
  struct Reference {
    std::string source, type, target;
    Document details;
  };

  void read_marking(const Document& marking) {
    std::string& level = tlp_of_[std::string(string_at(marking, "id"))];
    for (const auto& named :
         {string_at(object_at(marking, "definition"), "tlp"), string_at(marking, "name")}) {
      if (level.empty()) level = tlp_level(named);
    }
    if (level.empty()) found_.skip("marking-definition");
  }

  Document details_of(const Document& object) {
    Document details{{"stix_id", printable(string_at(object, "id"))}};
    if (const auto held = inherited_.find(std::string(string_at(object, "id"))); held != inherited_.end())
      tighten_tlp(details, string_at(held->second, "tlp"));
    const auto mark = [&](const json::value& id) { tighten_tlp(details, tlp_of_[scalar_text(&id)]); };
    std::ranges::for_each(array_at(object, "object_marking_refs"), mark);
    for (const auto& granular : array_at(object, "granular_markings")) {
      if (granular.is_object()) mark(json::string(string_at(granular.get_object(), "marking_ref")));
    }
    if (const auto name = string_at(object, "name"); !name.empty()) details["name"] = printable(name, 1000);
    for (const std::string_view key : {"labels", "indicator_types"}) {
      for (const auto& label : array_at(object, key))
        details.emplace("tags", json::array())
            .first->value()
            .as_array()
            .emplace_back(printable(scalar_text(&label)));
    }
    return details;
  }

  /// In 2.0 the observables are inside an `observed-data`, where `id` is its own and then their key.
  void read_object(const Document& object, const std::string& id, const Document& details,
                   const std::string& parent = {}) {
    const std::string_view type = string_at(object, "type");
    if (type == "marking-definition") return;
    if (flag_at(object, "revoked")) return found_.skip(std::string(type) + " (revoked)");
    if (type == "relationship") return read_relationship(object, details);
    std::vector<Indicator>& values = values_of_[id];
    if (type == "indicator") return read_pattern(object, details, values);
    if (type == "observed-data" && parent.empty() && !object_at(object, "objects").empty()) {
      for (const auto& inner : object_at(object, "objects")) {
        if (inner.value().is_object())
          read_object(inner.value().get_object(), id + '/' + std::string(inner.key()), details, id + '/');
      }
      return;
    }
    if (!read_observable(type, object, details, values)) found_.skip(type);
    for (const auto& [key, predicate] :
         {std::pair("resolves_to_refs", "resolves-to"), std::pair("belongs_to_refs", "belongs-to-asn")}) {
      for (const auto& target : array_at(object, key))
        references_.push_back({id, predicate, parent + scalar_text(&target), marking_of(details)});
    }
  }

  void read_relationship(const Document& object, const Document& details) {
    const std::string_view type = string_at(object, "relationship_type");
    const std::string_view target = string_at(object, "target_ref");
    const bool is_to_asn = type == "belongs-to" && target.starts_with("autonomous-system--");
    references_.push_back({std::string(string_at(object, "source_ref")),
                           std::string(is_to_asn ? "belongs-to-asn" : type), std::string(target),
                           marking_of(details)});
  }

  bool read_observable(std::string_view type, const Document& object, const Document& details,
                       std::vector<Indicator>& values) {
    if (type == "vulnerability") {
      std::string_view name = string_at(object, "name");
      for (const auto& reference : array_at(object, "external_references")) {
        const std::string_view id =
            reference.is_object() ? string_at(reference.get_object(), "external_id") : "";
        if (parse_cve(id)) name = id;
      }
      if (parse_cve(name)) found_.add(name, type, {IndicatorType::vulnerability}, details, values);
      return parse_cve(name).has_value();
    }
    if (type != "file") {
      const std::string_view key = type == "autonomous-system" ? "number" : "value";
      return add_property(type, key, scalar_text(object.if_contains(key)), details, values);
    }
    for (const auto& hash : object_at(object, "hashes")) {
      if (!add_property(type, "hashes." + std::string(hash.key()), scalar_text(&hash.value()), details,
                        values))
        found_.skip("file:hashes." + std::string(hash.key()));
    }
    return !object_at(object, "hashes").empty();
  }

  /// False if that property of that type of object has no dtype here.
  bool add_property(std::string_view type, std::string_view property, const std::string& value,
                    const Document& details, std::vector<Indicator>& values) {
    using enum IndicatorType;
    std::string path = ascii_lower(property);
    std::erase_if(path, [](char byte) { return is_among(byte, "'-"); });
    const std::string_view last = std::string_view(path).substr(path.rfind('.') + 1);
    const bool is_reference = path.find("_ref") != std::string::npos;
    const auto add = [&](std::initializer_list<IndicatorType> types, std::string_view prefix = {}) {
      return found_.add(std::string(prefix) + value, type, types, details, values), true;
    };
    if (path.find("hashes.") != std::string::npos && (type == "file" || is_reference))
      return is_word_in(last, " md5 sha1 sha224 sha256 sha384 sha512 ") && add({file});
    if (last == "number" && (type == "autonomous-system" || is_reference))
      return add({network}, parse_asn(value) ? "" : "AS");
    if (path.ends_with("request_header.host")) return add({host, domain});
    if (last != "value") return false;
    if (type == "email-addr" || (type == "email-message" && is_reference)) return add({email});
    if (type == "url") return add({url});
    return is_word_in(type,
                      " domain-name hostname ipv4-addr ipv6-addr network-traffic x-opencti-hostname ") &&
           add({host, network, domain});
  }

  // Only what a comparison says that a property is. What it is not, or is like, names no value.
  void read_pattern(const Document& indicator, const Document& details, std::vector<Indicator>& values) {
    const std::string_view language = string_at(indicator, "pattern_type");
    if (!language.empty() && language != "stix")
      return found_.skip("indicator (" + std::string(language) + ")");
    static const std::string kText = R"('(?:[^'\\]|\\.)*')";
    static const RE2 comparison(R"((?s)([a-z][\w-]*):((?:[\w.-]|\[[\d*]+\]|)" + kText +
                                R"()+)\s*(NOT\s*)?([=!<>]+|[A-Z]+)\s*(\((?:[^')]|)" + kText +
                                R"()*\)|[a-z]?)" + kText + R"(|[\w.+-]+))");
    static const RE2 literal("(?s)(" + kText + R"(|\d+))");
    static const RE2 escape(R"(\\(.))");
    re2::StringPiece rest(string_at(indicator, "pattern").data(), string_at(indicator, "pattern").size());
    bool has_any = false;
    for (std::string type, path, negation, test, operand;
         RE2::FindAndConsume(&rest, comparison, &type, &path, &negation, &test, &operand);) {
      has_any = true;
      // It only says what kind of thing the value beside it is.
      if (path.ends_with(".type")) continue;
      const std::string property = fmt::format("{}:{}", type, path);
      if (!negation.empty() || !is_word_in(test, " = == IN ISSUBSET ")) {
        found_.skip(fmt::format("{} {}{}", property, negation.empty() ? "" : "NOT ", test));
        continue;
      }
      re2::StringPiece literals(operand);
      bool is_taken = false;
      for (std::string value; RE2::FindAndConsume(&literals, literal, &value);) {
        if (value.starts_with('\'')) value = value.substr(1, value.size() - 2);
        RE2::GlobalReplace(&value, escape, R"(\1)");
        is_taken = add_property(type, path, value, details, values);
      }
      if (!is_taken) found_.skip(property);
    }
    if (!has_any) found_.skip("indicator (not valid)");
  }

  MarkedFindings found_;
  std::vector<const Document*> objects_;
  std::map<std::string, std::string> tlp_of_;
  std::map<std::string, std::vector<Indicator>> values_of_;
  std::map<std::string, Document> inherited_;
  std::vector<Reference> references_;
};

}  // namespace

bool is_stix(const json::value& file) {
  return (file.is_object() && string_at(file.get_object(), "type") == "bundle") ||
         std::ranges::any_of(stix_objects(file), is_stix_object);
}

void read_stix(const json::value& file, Findings& findings) {
  if (!is_stix(file)) throw Invalid("it is no STIX 2 bundle, and holds no STIX objects");
  StixReader(file, findings).read();
}

}  // namespace starflow
