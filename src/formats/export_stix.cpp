// A STIX 2.1 bundle.
#include <fmt/core.h>

#include "formats/export_graph.hpp"
#include "formats/export_indicators.hpp"
#include "model/envelope.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"
#include "model/tlp.hpp"

namespace starflow {
namespace {

constexpr std::string_view kStixUuidSpace = "00abedb4-aa42-466c-9c01-fed23315a9b7";

// The type of a value's object, and the properties that its id is made of.
std::pair<std::string_view, Document> stix_properties(const Indicator& value) {
  const std::string& key = value.key;
  const std::string_view address = key.find(':') == std::string::npos ? "ipv4-addr" : "ipv6-addr";
  switch (value.type) {
    case IndicatorType::domain:
      return {"domain-name", {{"value", key}}};
    case IndicatorType::url:
      return {"url", {{"value", key}}};
    case IndicatorType::email:
      return {"email-addr", {{"value", key}}};
    case IndicatorType::file: {
      const std::string algorithm(string_at(value.to_document(), "hash_algorithm"));
      return {"file",
              {{"hashes", Document{{algorithm == "md5" ? "MD5" : "SHA-" + algorithm.substr(3), key}}}}};
    }
    case IndicatorType::vulnerability:
      return {
          "vulnerability",
          {{"name", key},
           {"external_references", json::array(1, Document{{"source_name", "cve"}, {"external_id", key}})}}};
    case IndicatorType::network:
    case IndicatorType::host:
      break;
  }
  if (key.starts_with("AS")) return {"autonomous-system", {{"number", value.to_document().at("asn")}}};
  if (key.find('-') == std::string::npos) return {address, {{"value", key}}};
  // An address object holds no range but a CIDR block.
  return {"indicator",
          {{"name", key},
           {"pattern_type", "stix"},
           {"pattern", fmt::format("[{}:value ISSUBSET '{}']", address, key)}}};
}

bool is_observable(std::string_view type) {
  return !is_word_in(type, " vulnerability indicator relationship ");
}

std::string stix_id(std::string_view type, const Document& properties) {
  std::string name;
  append_canonical_json(name, properties);
  return fmt::format("{}--{}", type, uuid_for(is_observable(type) ? kStixUuidSpace : kOwnUuidSpace, name));
}

std::string stix_time(Millis time) {
  constexpr Millis kLastTime = 253'402'300'799'000;
  std::string text = format_time(std::clamp<Millis>(time, 0, kLastTime));
  return text.insert(text.size() - 1, ".000");
}

class StixBundle {
 public:
  void add(std::string_view type, const Document& properties, const Document& origin, std::string_view tlp,
           const Annotation& annotation, std::string& out) {
    const std::string id = stix_id(type, properties);
    if (!ids_.insert(id)) return;
    Document object{{"type", type}, {"spec_version", "2.1"}, {"id", id}};
    const Millis created = added_at(origin).value_or(0);
    if (!is_observable(type)) {
      object["created"] = stix_time(created);
      object["modified"] = stix_time(std::max(created, updated_at(origin).value_or(0)));
    }
    if (type == "indicator") object["valid_from"] = stix_time(created);
    for (const auto& member : properties) object[member.key()] = member.value();
    // An observable may have labels only as a custom property.
    if (!annotation.tags.empty())
      object[is_observable(type) ? "x_starflow_labels" : "labels"] =
          json::array(annotation.tags.begin(), annotation.tags.end());
    if (!annotation.note.empty()) object["x_starflow_note"] = annotation.note;
    const auto* marking =
        std::ranges::find(kTlpMarkings, tlp, &std::pair<std::string_view, std::string_view>::second);
    if (marking != kTlpMarkings.end())
      object["object_marking_refs"] =
          json::array(1, json::value(fmt::format("marking-definition--{}", marking->first)));
    out += digest_.empty() ? R"("objects":[)"
                             "\n"
                           : ",\n";
    append_json(out, object);
    digest_ = sha256_hex(digest_ + id);
  }

  // The id comes last, since it is made of all the others. The standard allows no empty list.
  void close(std::string& out) const {
    out += fmt::format(R"({}"id":"bundle--{}"}})"
                       "\n",
                       digest_.empty() ? "" : "\n],", uuid_for(kOwnUuidSpace, digest_));
  }

 private:
  TemporarySet ids_;
  std::string digest_;
};

std::string relationship_type(std::string_view predicate) {
  std::string type = ascii_lower(predicate == "belongs-to-asn" ? "belongs-to" : predicate);
  std::ranges::replace_if(
      type, [](char byte) { return !is_alnum(byte); }, '-');
  return trimmed(type, "-").empty() ? "related-to" : type;
}

}  // namespace

std::vector<ExportPass> stix_passes(const ExportRequest& request) {
  const auto walk = std::make_shared<IndicatorWalk>(request);
  const auto bundle = std::make_shared<StixBundle>();
  auto passes = IndicatorWalk::marking_passes(walk);
  passes.push_back(IndicatorWalk::pass(
      walk, [walk, bundle](const Indicator& value, const Document& document, std::string& out) {
        const auto [type, properties] = stix_properties(value);
        bundle->add(type, properties, document, walk->tlp_of(value), walk->annotation_of(value), out);
      }));
  passes.back().opening = R"({"type":"bundle",)";
  const auto relate = [walk, bundle](const Document& relation, std::string& out) {
    const auto source = walk->value_of(source_of(relation));
    for (const std::string_view id : targets_of(relation)) {
      const auto target = walk->value_of(id);
      if (!source || !target || source == target) continue;
      const std::string strictest(stricter_tlp(tlp_level(string_at(relation, "tlp")),
                                               stricter_tlp(walk->tlp_of(*source), walk->tlp_of(*target))));
      bundle->add("relationship",
                  {{"relationship_type", relationship_type(predicate_of(relation))},
                   {"source_ref", std::apply(stix_id, stix_properties(*source))},
                   {"target_ref", std::apply(stix_id, stix_properties(*target))}},
                  relation, strictest, Annotation::of(relation), out);
    }
  };
  passes.push_back({edge_filter(request.filter), relate, [bundle](std::string& out) { bundle->close(out); }});
  return passes;
}

}  // namespace starflow
