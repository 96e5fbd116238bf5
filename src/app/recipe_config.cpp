#include "app/recipe_config.hpp"

#include <fmt/core.h>

#include "app/actor_config.hpp"
#include "app/sources.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/map_to.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"
#include "recipes/recipe_request.hpp"

namespace starflow {
namespace {

constexpr std::string_view kReservedFields =
    " _id _rev id dtype dataset extensions sources transient data version schema_version schemaVersion ";

std::vector<std::string_view> request_keys() {
  return {"takes",   "get",     "post", "headers", "form",       "json",      "reply",
          "nothing", "refused", "ok",   "pages",   "indicators", "documents", "fields"};
}

std::optional<JsonPath> path_at(const Section& table, std::string_view key) {
  return table.has(key) ? std::optional(JsonPath(table.text(key))) : std::nullopt;
}

std::vector<JsonPath> paths_at(const Section& table, std::string_view key) {
  const auto texts =
      table.has(key) && !table.at(key).is_array() ? std::vector{table.text(key)} : table.texts(key);
  return map_to(texts, [](const std::string& text) { return JsonPath(text); });
}

ReplySign sign_at(const Section& request, std::string_view key) {
  const Section sign = request.section(key, {"status", "field", "equals"});
  if (sign.has("field") != sign.has("equals"))
    sign.refuse(sign.has("field") ? "equals" : "field", "given too");
  ReplySign read{.field = JsonPath(sign.text("field"))};
  if (sign.has("status"))
    read.statuses = sign.at("status").is_array() ? sign.wholes("status", {}, 200, 599)
                                                 : std::vector{sign.whole("status", 0, 200, 599)};
  if (sign.has("equals"))
    read.values =
        sign.at("equals").is_array() ? sign.at("equals").get_array() : json::array(1, sign.at("equals"));
  return read;
}

PageRule page_rule(const Section& request) {
  const Section pages =
      request.section("pages", {"parameter", "number", "last", "cursor", "link", "items", "size"});
  const std::array<std::string_view, 3> ways = {"number", "cursor", "link"};
  if (std::ranges::count_if(ways, [&](std::string_view way) { return pages.has(way); }) != 1)
    request.refuse("pages", "a table with one of number, cursor and link");
  PageRule rule{.parameter = pages.text("parameter"),
                .cursor = path_at(pages, "cursor"),
                .by_link_header = pages.has("link") && pages.at("link") == true,
                .last_number = path_at(pages, "last"),
                .items = path_at(pages, "items"),
                .size = pages.whole("size", 1, 1, 1'000'000)};
  if (!rule.by_link_header) rule.link = path_at(pages, "link");
  if (pages.has("number")) rule.first_number = pages.whole("number", 1, 0, 1'000'000);
  if (rule.first_number && !rule.last_number && !rule.items)
    pages.refuse("last", "given, or else items, to tell where the pages end");
  if (rule.items ? !rule.items->may_give_several() : pages.has("size"))
    pages.refuse("items", R"(a path to each item, such as "results[]")");
  if (pages.has("last") && !pages.has("number"))
    pages.refuse("last", "left out, as the pages have no number");
  if (pages.has("link") && pages.has("parameter"))
    pages.refuse("parameter", "left out, as the link is whole");
  return rule;
}

void add_field_rules(const Section& owner, const Document& table, std::vector<std::string> names,
                     FieldRules& rules) {
  names.emplace_back();
  for (const auto& member : table) {
    names.back() = member.key();
    if (names.size() == 1 && (is_word_in(names.back(), kReservedFields) || names.back().starts_with('_')))
      owner.refuse("fields", fmt::format("without \"{}\", which is Starflow's own", printable(names.back())));
    if (member.value().is_object()) {
      add_field_rules(owner, member.value().get_object(), names, rules);
    } else if (member.value().is_string()) {
      rules.emplace(names, JsonPath(member.value().get_string()));
    } else {
      owner.refuse("fields", R"(a table of paths, such as { score = "data.score" })");
    }
  }
}

FieldRules field_rules(const Section& owner) {
  FieldRules rules;
  add_field_rules(owner, owner.table("fields"), {}, rules);
  return rules;
}

bool has_place(const json::value& written, std::string_view name) {
  // Every string is read, so that a wrong brace is found now.
  int found = written.is_string() && FieldTemplate(written.get_string()).has_field(name) ? 1 : 0;
  for (const auto& item : written.is_array() ? written.get_array() : json::array())
    found += has_place(item, name) ? 1 : 0;
  for (const auto& member : written.is_object() ? written.get_object() : Document())
    found += has_place(member.value(), name) ? 1 : 0;
  return found > 0;
}

bool has_place(const RecipeRequest& request, std::string_view name) {
  return has_place(
      json::array{json::string(request.url.as_written()), request.headers, request.form, request.json}, name);
}

class RecipeReader {
 public:
  explicit RecipeReader(const Settings& settings) : settings_(settings) {}

  Recipe read(const Document& file) const {
    auto keys = request_keys();
    keys.insert(keys.end(), {"base_url", "contacts", "key", "request"});
    const Section top(file, "", keys);
    Recipe recipe{.base_url = top.text("base_url"), .contacts = contacts_in(top, Contacts::unknown)};
    if (top.has("base_url") && !parse_web_url(recipe.base_url))
      top.refuse("base_url", "an http or https URL");
    // What stands at the top holds for each request that does not say otherwise.
    const auto tables = top.sections("request", request_keys());
    for (std::size_t i = 0; i < std::max<std::size_t>(tables.size(), 1); ++i) {
      Document whole = file;
      for (const auto& member : tables.empty() ? Document() : tables[i].values())
        whole[member.key()] = member.value();
      recipe.requests.push_back(request_in(Section(whole, tables.empty() ? "" : tables[i].name(), keys)));
    }
    read_key_need(top, recipe);
    return recipe;
  }

 private:
  static void read_key_need(const Section& top, Recipe& recipe) {
    const std::string need = top.text("key", "required");
    if (need != "required" && need != "optional")
      top.refuse("key",
                 R"("required" or "optional"; the key itself comes from the environment or a key_file)");
    for (RecipeRequest& request : recipe.requests) {
      if (!has_place(request, "key")) continue;
      recipe.key = need == "required" ? KeyNeed::required : KeyNeed::optional;
      if (has_field_in_host(request.url))
        throw Invalid("a request whose host comes from a field must not have {key}");
      if (need == "optional" && request.url.has_field("key"))
        top.refuse("key", "\"required\", since it stands in a URL");
      if (request.refused.statuses.empty()) request.refused.statuses = {401, 403};
    }
    if (top.has("key") && recipe.key == KeyNeed::none) top.refuse("key", "left out, as no request has {key}");
  }

  RecipeRequest request_in(const Section& table) const {
    RecipeRequest request{.takes = table.texts("takes"),
                          .url = FieldTemplate(table.text(table.has("post") ? "post" : "get")),
                          .is_post = table.has("post"),
                          .headers = table.table("headers"),
                          .form = table.table("form"),
                          .json = table.has("json") ? table.at("json") : json::value(),
                          .has_text_reply = table.text("reply") == "text",
                          .nothing = sign_at(table, "nothing"),
                          .refused = sign_at(table, "refused"),
                          .ok = sign_at(table, "ok"),
                          .fields = field_rules(table)};
    if (table.has("pages")) request.pages = page_rule(table);
    for (const Section& rule :
         table.sections("indicators", {"each", "from", "to", "as", "format", "predicate"}))
      request.indicators.push_back(indicator_rule(rule));
    for (const Section& rule : table.sections("documents", {"each", "dtype", "key", "predicate", "fields"}))
      request.documents.push_back(document_rule(rule));
    check(table, request);
    return request;
  }

  static void check(const Section& table, const RecipeRequest& request) {
    if (request.takes.empty() || !std::ranges::all_of(request.takes, is_name))
      table.refuse("takes", R"(a list of dtypes, such as ["domain"])");
    const std::string& start = request.url.head();
    if (table.has("get") == table.has("post") ||
        !(start.starts_with('/') || start.starts_with("http://") || start.starts_with("https://")))
      table.refuse(request.is_post ? "post" : "get",
                   "a URL, or a path that starts with /, and a request has either get or post");
    if ((table.has("form") || table.has("json")) &&
        (!request.is_post || table.has("form") == table.has("json")))
      table.refuse(table.has("json") ? "json" : "form", "left out, as only a post has a body, and only one");
    if (table.has("reply") && !request.has_text_reply && table.text("reply") != "json")
      table.refuse("reply", R"("json" or "text")");
    if (!request.ok.statuses.empty()) table.refuse("ok", "a field and what it equals");
    for (const auto& header : request.headers) {
      if (!is_name(header.key()) || header.value().is_structured())
        table.refuse("headers", "a table of names and texts");
    }
    const auto& pages = request.pages;
    if (pages && !pages->link && !pages->by_link_header && pages->parameter.empty() &&
        !has_place(request, "page"))
      table.refuse("pages", "given a parameter, unless the request has {page}");
    if (pages && pages->cursor && request.url.has_field("page"))
      table.refuse("pages", "given a parameter, since the first request has no cursor");
  }

  std::string predicate_in(const Section& rule) const {
    std::string predicate = rule.text("predicate", "derived-from");
    if (!is_standard_predicate(predicate) && !settings_.predicates.contains(predicate))
      rule.refuse("predicate",
                  fmt::format("a known one; add \"{}\" to `predicates` in the config", printable(predicate)));
    return predicate;
  }

  IndicatorRule indicator_rule(const Section& rule) const {
    if (!rule.has("from") && !rule.has("to")) rule.refuse("to", "given, or else from");
    IndicatorRule read{
        JsonPath(rule.text("each")), paths_at(rule, "from"), paths_at(rule, "to"), rule.texts("as"), {},
        predicate_in(rule)};
    if (rule.has("format")) read.format.emplace(rule.text("format"));
    for (const std::string& kind : read.kinds) {
      if (std::ranges::count(kIndicatorDtypes, dtype_of_kind(kind)) == 0)
        rule.refuse("as", "a list among " + join(kIndicatorDtypes));
    }
    return read;
  }

  DocumentRule document_rule(const Section& rule) const {
    DocumentRule read{JsonPath(rule.text("each")), rule.text("dtype"), path_at(rule, "key"),
                      predicate_in(rule), field_rules(rule)};
    // Else a reply could have an actor run, or name the ends of a relation.
    if (!is_name(read.dtype) || is_word_in(read.dtype, " target relation actorevent "))
      rule.refuse("dtype", "a name such as \"breach\", and not target, relation or actorevent");
    if (std::ranges::count(kIndicatorDtypes, read.dtype) > 0)
      rule.refuse("dtype", "no indicator's; use `indicators`, which gives each value its one spelling");
    return read;
  }

  const Settings& settings_;
};

}  // namespace

LocalActor read_recipe(const std::string& name, std::string_view toml, const std::string& source,
                       const Settings& settings) {
  const Document file = parse_toml(toml, source);
  try {
    return recipe_actor(name, RecipeReader(settings).read(file));
  } catch (const std::runtime_error& error) {
    throw UsageError(fmt::format("the recipe {}: {}", source, error.what()));
  }
}

}  // namespace starflow
