#include "model/found_indicators.hpp"

#include <set>

#include "model/indicator_search.hpp"

namespace starflow {

std::string emit_indicator(const Indicator& indicator, std::string_view predicate, Context& step) {
  return step.emit(indicator.to_document(), {.key = indicator.key, .predicate = std::string(predicate)});
}

std::vector<std::string> FoundIndicators::emit_all_in(std::string_view text, std::string_view predicate,
                                                      Context& step) {
  std::vector<std::string> ids;
  std::set<Indicator> in_this_text;
  const auto emit = [&](const Indicator& indicator, std::size_t /*line*/) {
    if (!in_this_text.insert(indicator).second) return;
    std::pair key(indicator, std::string(predicate));
    const auto known = ids_.find(key);
    std::string id = known != ids_.end() ? known->second : emit_indicator(indicator, predicate, step);
    if (!id.empty()) ids.push_back(ids_.try_emplace(std::move(key), std::move(id)).first->second);
  };
  const auto doubt = [&](std::string_view why, std::size_t /*line*/) {
    step.event("not-taken", json::string(why));
  };
  find_indicators(text, {emit, doubt});
  return ids;
}

}  // namespace starflow
