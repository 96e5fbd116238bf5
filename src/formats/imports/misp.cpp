#include <algorithm>

#include "formats/imports/marked_findings.hpp"
#include "formats/imports/readers.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::string_view kEmailTypes =
    " dns-soa-email email email-dst email-reply-to email-src target-email whois-registrant-email ";

// An export wraps its events in any of "response", a list and "Event". A search for attributes has no event,
// and is read as one.
void gather_events(const json::value& value, std::vector<const Document*>& events) {
  if (const auto* list = value.if_array()) {
    for (const auto& each : *list) gather_events(each, events);
  } else if (const auto* object = value.if_object()) {
    for (const std::string_view key : {"response", "Event"}) {
      if (const auto* inner = object->if_contains(key); inner != nullptr && !object->contains("Attribute"))
        return gather_events(*inner, events);
    }
    if (object->contains("Attribute") || object->contains("Object") ||
        (object->contains("info") && object->contains("threat_level_id")))
      events.push_back(object);
  }
}

template <class Visit>
void for_each_in(const Document& parent, std::string_view key, const Visit& visit) {
  if (const auto& only = object_at(parent, key); !only.empty()) visit(only);
  for (const auto& each : array_at(parent, key)) {
    if (each.is_object()) visit(each.get_object());
  }
}

// Older exports write these as text.
bool is_set(const Document& object, std::string_view key) {
  return flag_at(object, key) || integer_at(object, key) == 1 ||
         is_word_in(string_at(object, key), " 1 true ");
}

// Those of the parent, except that a TLP marking of its own comes first.
Document with_tags(Document details, const Document& tagged) {
  constexpr std::size_t kMostInheritedTags = 100;
  Document own;
  for_each_in(tagged, "Tag", [&](const Document& tag) {
    const std::string_view name = string_at(tag, "name");
    json::array& tags = details.emplace("tags", json::array()).first->value().as_array();
    if (tags.size() < kMostInheritedTags) tags.emplace_back(printable(name, 200));
    if (name.find(':') != std::string_view::npos) tighten_tlp(own, tlp_level(name));
  });
  if (own.contains("tlp")) details["tlp"] = own["tlp"];
  return details;
}

class MispReader {
 public:
  explicit MispReader(Findings& findings) : found_(findings) {}

  void read_event(const Document& event) {
    Document details = with_tags({}, event);
    if (const auto info = string_at(event, "info"); !info.empty()) details["event"] = printable(info, 1000);
    for_each_in(event, "Attribute", [&](const Document& attribute) { read_attribute(attribute, details); });
    for_each_in(event, "Object", [&](const Document& object) { read_object(object, details); });
    for_each_in(event, "Object", [&](const Document& object) { read_references(object, details); });
    for (const std::string_view key : {"Galaxy", "ShadowAttribute", "EventReport"})
      for_each_in(event, key, [&](const Document& /*other*/) { found_.skip(key); });
  }

  void report() { found_.report(); }

 private:
  void relate_addresses(const std::vector<Indicator>& values, const Document& details) {
    std::vector<Indicator> domains;
    std::vector<Indicator> hosts;
    for (const auto& value : values) {
      if (value.type == IndicatorType::domain) domains.push_back(value);
      if (value.type == IndicatorType::host) hosts.push_back(value);
    }
    found_.relate(domains, "resolves-to", hosts, marking_of(details));
  }

  void read_object(const Document& object, Document details) {
    if (is_set(object, "deleted")) return found_.skip("object (deleted)");
    details["object"] = printable(string_at(object, "name"));
    std::vector<Indicator> values;
    for_each_in(object, "Attribute", [&](const Document& attribute) {
      std::ranges::move(read_attribute(attribute, details), std::back_inserter(values));
    });
    if (string_at(object, "name") == "domain-ip") relate_addresses(values, details);
    values_of_[std::string(string_at(object, "uuid"))] = std::move(values);
  }

  void read_references(const Document& object, const Document& details) {
    values_of_.erase("");
    for_each_in(object, "ObjectReference", [&](const Document& reference) {
      const auto& sources = values_of_[std::string(string_at(object, "uuid"))];
      const auto& targets = values_of_[std::string(string_at(reference, "referenced_uuid"))];
      if (is_set(reference, "deleted") ||
          !found_.relate(sources, string_at(reference, "relationship_type"), targets, marking_of(details)))
        found_.skip("ObjectReference");
    });
  }

  std::vector<Indicator> read_attribute(const Document& attribute, const Document& inherited) {
    const std::string_view type = string_at(attribute, "type");
    if (is_set(attribute, "deleted"))
      return found_.skip(std::string(type) + " (deleted)"), std::vector<Indicator>();
    Document details = with_tags(inherited, attribute);
    details["to_ids"] = is_set(attribute, "to_ids");
    for (const std::string_view key : {"type", "category", "comment"}) {
      if (const auto text = string_at(attribute, key); !text.empty()) details[key] = printable(text, 1000);
    }
    const auto* given = attribute.if_contains("value");
    const std::string whole =
        given != nullptr && given->is_number() ? to_json(*given) : std::string(string_at(attribute, "value"));
    const std::string_view value = whole;
    const std::string_view types = type == "malware-sample" ? "filename|md5" : type;
    std::vector<std::pair<std::string_view, std::string_view>> parts{{types, value}};
    if (const auto bar = types.find('|'); bar != std::string_view::npos) {
      const auto cut = std::min(value.rfind('|'), value.size());
      parts = {{types.substr(0, bar), value.substr(0, cut)},
               {types.substr(bar + 1), value.substr(std::min(cut + 1, value.size()))}};
    }
    for (const auto& [part, text] : parts) {
      if (part == "filename" || part == "port") details[part] = printable(text, 1000);
    }
    std::vector<Indicator> values;
    const auto taken = std::ranges::count_if(
        parts, [&](const auto& part) { return add_part(part.first, part.second, details, values); });
    if (taken == 0) found_.skip(type);
    relate_addresses(values, details);
    return values_of_[std::string(string_at(attribute, "uuid"))] = std::move(values);
  }

  bool add_part(std::string_view type, std::string_view value, const Document& details,
                std::vector<Indicator>& values) {
    using enum IndicatorType;
    const auto add = [&](std::initializer_list<IndicatorType> types, std::string_view prefix = {}) {
      return found_.add(std::string(prefix).append(value), type, types, details, values), true;
    };
    if (is_word_in(type, " ip ip-dst ip-src ")) return add({host, network});
    if (is_word_in(type, " domain hostname onion-address ")) return add({domain, host});
    if (is_word_in(type, " link uri url ")) return add({url});
    if (is_word_in(type, kEmailTypes)) return add({email});
    if (is_word_in(type, " md5 sha1 sha224 sha256 sha384 sha512 ")) return add({file});
    if (type == "AS") return add({network}, parse_asn(value) ? "" : "AS");
    return type == "vulnerability" && add({vulnerability});
  }

  MarkedFindings found_;
  std::map<std::string, std::vector<Indicator>> values_of_;
};

}  // namespace

bool is_misp(const json::value& file) {
  std::vector<const Document*> events;
  gather_events(file, events);
  const auto* response = file.is_object() ? file.get_object().if_contains("response") : nullptr;
  return !events.empty() || (response != nullptr && *response == json::array());
}

void read_misp(const json::value& file, Findings& findings) {
  if (!is_misp(file)) throw Invalid("it holds no MISP event or attributes");
  std::vector<const Document*> events;
  gather_events(file, events);
  MispReader reader(findings);
  for (const Document* event : events) reader.read_event(*event);
  reader.report();
}

}  // namespace starflow
