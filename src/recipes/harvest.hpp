#pragma once

#include "model/lookup.hpp"
#include "recipes/recipe.hpp"

namespace starflow {

/// What one step makes of its replies.
class Harvest {
 public:
  explicit Harvest(Lookup& lookup) : lookup_(lookup) {}

  void take(const RecipeRequest& request, const json::value& reply);
  /// Sets the fields, which may have come from several replies, and reports what was not taken.
  void finish();

 private:
  void take_indicators(const IndicatorRule& rule, const json::value& item);
  std::vector<Indicator> indicators_at(const IndicatorRule& rule, const std::vector<JsonPath>& paths,
                                       const json::value& item);
  void take_document(const DocumentRule& rule, const json::value& item);
  void leave(std::string_view value);

  Lookup& lookup_;
  Document fields_;
  std::size_t left_ = 0;
  std::string first_left_;
};

}  // namespace starflow
