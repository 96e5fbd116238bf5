#include "recipes/harvest.hpp"

#include <fmt/core.h>

#include <span>

#include "model/indicator_search.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostInField = 1000;
constexpr std::size_t kMostPairs = 16;

// A list gathers the values of all replies, each once. Any other field keeps its first value.
void gather(Document& fields, const FieldRules& rules, const json::value& item) {
  for (const auto& [names, path] : rules) {
    const auto values = path.in(item);
    if (values.empty()) continue;
    json::value* place = &fields[names.front()];
    for (const std::string& name : std::span(names).subspan(1))
      place = &(place->is_object() ? place->get_object() : place->emplace_object())[name];
    if (!path.may_give_several()) {
      if (place->is_null()) *place = *values.front();
      continue;
    }
    json::array& list = place->is_array() ? place->get_array() : place->emplace_array();
    for (const json::value* value : values) {
      if (list.size() < kMostInField && std::ranges::count(list, *value) == 0) list.push_back(*value);
    }
  }
}

// A line is one value if it can be, and else a text that may hold some.
std::vector<Indicator> indicators_on(std::string_view line) {
  if (auto whole = parse_indicator(line)) return {std::move(*whole)};
  std::vector<Indicator> found;
  // The part of a broken name that reads as a name would be another one.
  if (line.find_first_of(" \t,;|<\"") != std::string_view::npos)
    find_indicators(line, {[&](Indicator each, std::size_t /*line*/) { found.push_back(std::move(each)); }});
  return found;
}

}  // namespace

void Harvest::take(const RecipeRequest& request, const json::value& reply) {
  gather(fields_, request.fields, reply);
  for (const IndicatorRule& rule : request.indicators) {
    for (const json::value* item : rule.each.in(reply)) take_indicators(rule, *item);
  }
  for (const DocumentRule& rule : request.documents) {
    for (const json::value* item : rule.each.in(reply)) take_document(rule, *item);
  }
}

void Harvest::take_indicators(const IndicatorRule& rule, const json::value& item) {
  const auto sources = indicators_at(rule, rule.from, item);
  const auto targets = indicators_at(rule, rule.to, item);
  if (rule.from.empty() || rule.to.empty()) {
    for (const Indicator& target : targets) lookup_.link(nullptr, rule.predicate, &target);
    for (const Indicator& source : sources) lookup_.link(&source, rule.predicate, nullptr);
    return;
  }
  if (!sources.empty() && !targets.empty() &&
      sources.size() * targets.size() <= std::max({kMostPairs, sources.size(), targets.size()})) {
    for (const Indicator& source : sources) {
      for (const Indicator& target : targets) lookup_.link(&source, rule.predicate, &target);
    }
    return;
  }
  // With no other end, or too many, each is still known to have to do with the subject.
  for (const auto* ends : {&sources, &targets}) {
    for (const Indicator& end : *ends) lookup_.link(nullptr, "has-subdomain", &end);
  }
}

std::vector<Indicator> Harvest::indicators_at(const IndicatorRule& rule, const std::vector<JsonPath>& paths,
                                              const json::value& item) {
  const auto is_unwanted = [&](const Indicator& found) {
    return !rule.kinds.empty() &&
           std::ranges::none_of(rule.kinds, [&](const std::string& kind) { return is_of_kind(found, kind); });
  };
  std::vector<Indicator> all;
  std::vector<std::string> texts;
  for (const JsonPath& path : paths) std::ranges::move(path.texts_in(item), std::back_inserter(texts));
  for (const std::string& text : texts) {
    for (std::string_view rest = text; !rest.empty();) {
      std::string line(trimmed(take_until(rest, '\n'), " \t\r"));
      if (line.empty()) continue;
      if (const auto& subject = lookup_.value(); rule.format) {
        const Document values{{"item", line}, {"value", subject ? subject->key : ""}};
        line = rule.format->fill({&values, &subject_of(lookup_.step())});
      }
      auto found = indicators_on(line);
      if (found.empty()) leave(line);
      std::erase_if(found, is_unwanted);
      std::ranges::move(found, std::back_inserter(all));
    }
  }
  return all;
}

void Harvest::take_document(const DocumentRule& rule, const json::value& item) {
  const std::string key = rule.key ? join(rule.key->texts_in(item), ",") : "";
  if (rule.key && key.empty()) return leave(to_json(item));
  Document document{{"dtype", rule.dtype}};
  gather(document, rule.fields, item);
  lookup_.emit(std::move(document), key, rule.predicate);
}

void Harvest::leave(std::string_view value) {
  if (left_++ == 0) first_left_ = printable(value);
}

void Harvest::finish() {
  lookup_.set_fields(std::move(fields_));
  if (left_ > 0)
    lookup_.step().event(
        "not-taken",
        json::string(fmt::format("{} of the values cannot be used, such as \"{}\"", left_, first_left_)));
}

}  // namespace starflow
