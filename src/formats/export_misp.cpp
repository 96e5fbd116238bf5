// One MISP event, with an attribute for each value.
#include "formats/export_indicators.hpp"
#include "model/envelope.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "model/tlp.hpp"

namespace starflow {
namespace {

Document misp_attribute(const Indicator& value) {
  using enum IndicatorType;
  const bool is_asn = value.type == network && value.key.starts_with("AS");
  std::string type(value.dtype());
  if (value.type == host || value.type == network) type = is_asn ? "AS" : "ip-dst";
  if (value.type == file) type = string_at(value.to_document(), "hash_algorithm");
  const std::string_view category = value.type == file            ? "Payload delivery"
                                    : value.type == vulnerability ? "External analysis"
                                                                  : "Network activity";
  // Much of what a recursion reaches is harmless, so nothing is marked for detection.
  return {{"type", type},
          {"category", category},
          {"value", is_asn ? value.key.substr(2) : value.key},
          {"to_ids", false}};
}

struct MispEvent {
  void add(const Indicator& value, const Document& document, const std::string& tlp, Annotation annotation,
           std::string& out) {
    Document attribute = misp_attribute(value);
    if (!tlp.empty()) annotation.tags.insert("tlp:" + tlp);
    for (const std::string& tag : annotation.tags)
      attribute.emplace("Tag", json::array())
          .first->value()
          .get_array()
          .emplace_back(Document{{"name", tag}});
    if (!annotation.note.empty()) attribute["comment"] = annotation.note;
    out += digest.empty() ? "\n" : ",\n";
    append_json(out, attribute);
    digest = sha256_hex(digest + value.key);
    latest = std::max(latest, updated_at(document).value_or(0));
  }

  void close(const std::string& dataset, std::string& out) const {
    // Shared with nobody, until its owner says otherwise.
    Document rest{{"uuid", uuid_for(kOwnUuidSpace, digest)},
                  {"info", dataset.empty() ? "Starflow export" : "Starflow export of " + printable(dataset)},
                  {"distribution", "0"},
                  {"threat_level_id", "4"},
                  {"analysis", "0"},
                  {"published", false}};
    if (latest > 0) rest["date"] = format_time(latest).substr(0, 10);
    out += "\n]," + to_json(rest).substr(1) + "}\n";
  }

  std::string digest;
  Millis latest = 0;
};

}  // namespace

std::vector<ExportPass> misp_passes(const ExportRequest& request) {
  const auto walk = std::make_shared<IndicatorWalk>(request);
  const auto event = std::make_shared<MispEvent>();
  auto passes = IndicatorWalk::marking_passes(walk);
  ExportPass& pass = passes.emplace_back(IndicatorWalk::pass(
      walk, [walk, event](const Indicator& value, const Document& document, std::string& out) {
        event->add(value, document, walk->tlp_of(value), walk->annotation_of(value), out);
      }));
  pass.opening = R"({"Event":{"Attribute":[)";
  pass.finish = [event, remark = pass.finish, dataset = request.filter.dataset](std::string& out) {
    remark(out);
    event->close(dataset, out);
  };
  return passes;
}

}  // namespace starflow
