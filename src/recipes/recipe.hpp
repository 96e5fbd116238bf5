// A recipe, as its file has been read: what to ask a service, and what to make of the replies. See
// docs/reference/recipes.md.
#pragma once

#include <map>

#include "hosts/field_template.hpp"
#include "model/embedded_files.hpp"
#include "model/indicator.hpp"
#include "ports/local_actor.hpp"
#include "recipes/json_path.hpp"

namespace starflow {

/// A reply that a service is known to give: one of the statuses, or one of the values in the field.
struct ReplySign {
  std::vector<std::int64_t> statuses;
  JsonPath field;
  json::array values;
};

struct PageRule {
  /// Of the query. Without it the request has a place "{page}".
  std::string parameter;
  // One of these four.
  std::optional<std::int64_t> first_number;
  std::optional<JsonPath> cursor;
  std::optional<JsonPath> link;
  bool by_link_header = false;
  /// It ends after the page with this number, or one with fewer than `size` items.
  std::optional<JsonPath> last_number;
  std::optional<JsonPath> items;
  std::int64_t size = 1;
};

/// Indicators, and the relation between them. An end with no path is the subject.
struct IndicatorRule {
  JsonPath each;
  std::vector<JsonPath> from;
  std::vector<JsonPath> to;
  /// Any, if it is empty.
  std::vector<std::string> kinds;
  std::optional<FieldTemplate> format;
  std::string predicate;
};

/// By the names that lead to the field.
using FieldRules = std::map<std::vector<std::string>, JsonPath>;

struct DocumentRule {
  JsonPath each;
  std::string dtype;
  std::optional<JsonPath> key;
  std::string predicate;
  FieldRules fields;
};

struct RecipeRequest {
  /// Dtypes, or narrower kinds such as "ipv4".
  std::vector<std::string> takes;
  /// Whole, or from the "/" after the base URL on.
  FieldTemplate url{""};
  bool is_post = false;
  /// Their strings are templates.
  Document headers;
  Document form;
  json::value json;
  bool has_text_reply = false;
  ReplySign nothing;
  ReplySign refused;
  /// If it has values, a reply without one of them is an error.
  ReplySign ok;
  std::optional<PageRule> pages;
  std::vector<IndicatorRule> indicators;
  std::vector<DocumentRule> documents;
  FieldRules fields;
};

struct Recipe {
  std::string base_url;
  Contacts contacts = Contacts::unknown;
  KeyNeed key = KeyNeed::none;
  std::vector<RecipeRequest> requests;
};

/// The dtype of what a word of `takes` or `as` stands for.
std::string_view dtype_of_kind(std::string_view kind);
bool is_of_kind(const Indicator& indicator, std::string_view kind);

LocalActor recipe_actor(const std::string& name, Recipe recipe);

EmbeddedFiles built_in_recipes();

}  // namespace starflow
