#include "formats/imports/marked_findings.hpp"

#include <algorithm>

#include "model/json.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

// Two lists of a thousand must not make a million relations.
constexpr std::size_t kMostPairs = 1000;
constexpr std::size_t kMostLinks = 200'000;
constexpr std::size_t kMostTags = 100;

void merge_details(Document& kept, const Document& more) {
  tighten_tlp(kept, string_at(more, "tlp"));
  if (flag_at(more, "to_ids")) kept["to_ids"] = true;
  for (const auto& tag : array_at(more, "tags")) {
    json::array& tags = kept.emplace("tags", json::array()).first->value().as_array();
    if (tags.size() < kMostTags && std::ranges::count(tags, tag) == 0) tags.push_back(tag);
  }
  for (const auto& member : more) kept.emplace(member.key(), member.value());
}

}  // namespace

Document marking_of(const Document& details) {
  Document marking;
  tighten_tlp(marking, string_at(details, "tlp"));
  return marking;
}

void MarkedFindings::add(std::string_view value, std::string_view type,
                         std::initializer_list<IndicatorType> types, const Document& details,
                         std::vector<Indicator>& into) {
  std::optional<Indicator> found;
  for (const IndicatorType each : types) {
    if (!found) found = parse_indicator(value, each);
  }
  // "gate.php" would pass for a link to a host of that name.
  if (found && found->type == IndicatorType::url && value.find(':') == std::string_view::npos &&
      !parse_indicator(value))
    found.reset();
  // The name of a machine on its own network is no domain.
  if (!found || (found->type == IndicatorType::domain && found->key.find('.') == std::string::npos))
    return skip(std::string(type) + " (not valid)");
  const auto [kept, is_new] = details_.try_emplace(*found);
  if (is_new) order_.push_back(&kept->first);
  merge_details(kept->second, details);
  into.push_back(std::move(*found));
}

bool MarkedFindings::relate(const std::vector<Indicator>& sources, std::string_view type,
                            const std::vector<Indicator>& targets, Document details) {
  const std::size_t pairs = sources.size() * targets.size();
  if (pairs == 0 || pairs > kMostPairs || links_.size() + pairs > kMostLinks) return false;
  if (!is_standard_predicate(type)) details["note"] = printable(type);
  for (const auto& source : sources) {
    for (const auto& target : targets) {
      if (source != target)
        links_.push_back(
            {source, std::string(is_standard_predicate(type) ? type : "related-to"), target, details});
    }
  }
  return true;
}

void MarkedFindings::skip(std::string_view type) {
  findings_.skipped(type.empty() ? "(no type)" : printable(type, 80));
}

void MarkedFindings::report() {
  for (const Indicator* indicator : order_) findings_.found(*indicator, details_.at(*indicator));
  for (const auto& [source, predicate, target, details] : links_)
    findings_.related(source, predicate, target, details);
}

}  // namespace starflow
