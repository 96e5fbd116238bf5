#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "schema/rules.hpp"

namespace starflow::schema {
namespace {

// With no $ref, checking recurses no deeper than the schema, however deep the value is.
constexpr std::size_t kDeepestSchema = 128;

constexpr std::array<std::string_view, 10> kAnnotations{"$schema",     "$id",      "$comment", "title",
                                                        "description", "default",  "examples", "deprecated",
                                                        "readOnly",    "writeOnly"};

[[noreturn]] void refuse(const std::string& place, std::string_view cause) {
  throw UsageError(fmt::format("schema at {}: {}", place, cause));
}

bool nests_within(const json::value& value, std::size_t levels) {
  if (!value.is_structured()) return true;
  if (levels == 0) return false;
  const auto fits = [&](const json::value& inner) { return nests_within(inner, levels - 1); };
  if (value.is_array()) return std::ranges::all_of(value.get_array(), fits);
  return std::ranges::all_of(value.get_object(), [&](const auto& member) { return fits(member.value()); });
}

std::string_view text_argument(const json::value& value, const std::string& place) {
  if (!value.is_string()) refuse(place, fmt::format("must be a string, not {}", kind_name(value)));
  return value.get_string();
}

const json::array& array_argument(const json::value& value, const std::string& place) {
  if (!value.is_array()) refuse(place, fmt::format("must be an array, not {}", kind_name(value)));
  return value.get_array();
}

const json::value& number_argument(const json::value& value, const std::string& place) {
  if (!value.is_number()) refuse(place, fmt::format("must be a number, not {}", kind_name(value)));
  return value;
}

std::size_t count_argument(const json::value& value, const std::string& place) {
  const auto count = number_argument(value, place).to_number<double>();
  if (count < 0 || count != std::floor(count)) refuse(place, "must be a whole number, 0 or more");
  return static_cast<std::size_t>(std::min(count, 1e18));
}

unsigned type_argument(const json::value& value, const std::string& place) {
  const auto bit = [&](const json::value& name) -> unsigned {
    const auto keyword = text_argument(name, place);
    const auto* type = std::ranges::find(kTypeNames, keyword, &TypeName::keyword);
    if (type == kTypeNames.end()) refuse(place, fmt::format("\"{}\" is not a type", printable(keyword)));
    return type->bit;
  };
  if (!value.is_array()) return bit(value);
  unsigned types = 0;
  for (const auto& name : value.get_array()) types |= bit(name);
  if (types == 0) refuse(place, "must name a type");
  return types;
}

RulesPtr compile_at(const json::value& definition, const std::string& place);

std::vector<RulesPtr> branches_argument(const json::value& value, const std::string& place) {
  std::vector<RulesPtr> branches;
  for (const auto& branch : array_argument(value, place)) {
    branches.push_back(compile_at(branch, fmt::format("{}[{}]", place, branches.size())));
  }
  if (branches.empty()) refuse(place, "must hold at least one schema");
  return branches;
}

bool is_annotation(std::string_view keyword) {
  return std::ranges::find(kAnnotations, keyword) != kAnnotations.end();
}

std::ptrdiff_t keyword_count(const Document& definition) {
  return std::ranges::count_if(definition, [](const auto& member) { return !is_annotation(member.key()); });
}

// The one property that a branch tests, if it has the shape of Cases.
const json::key_value_pair* case_selector(const json::value& branch) {
  const auto* keywords = branch.if_object();
  if (keywords == nullptr || keyword_count(*keywords) != 2 || !keywords->contains("then")) return nullptr;
  const auto& condition = object_at(*keywords, "if");
  const auto& properties = object_at(condition, "properties");
  if (keyword_count(condition) != 1 || properties.size() != 1) return nullptr;
  const auto& test = object_at(properties, properties.begin()->key());
  const auto* constant = test.if_contains("const");
  return keyword_count(test) == 1 && constant != nullptr && constant->is_string() ? properties.begin()
                                                                                  : nullptr;
}

void add_all_of(Rules& rules, const json::value& value, const std::string& place) {
  auto branches = branches_argument(value, place);
  for (std::size_t i = 0; i < branches.size(); ++i) {
    if (const auto* selector = case_selector(value.get_array()[i])) {
      auto& cases = rules.cases_by_key[std::string(selector->key())];
      const std::string text(string_at(selector->value().get_object(), "const"));
      cases.by_text[text].push_back(branches[i]->then.get());
      cases.all.push_back(std::move(branches[i]));
    } else {
      rules.all_of.push_back(std::move(branches[i]));
    }
  }
}

bool add_scalar_keyword(Rules& rules, std::string_view keyword, const json::value& value,
                        const std::string& place) {
  if (keyword == "type") {
    rules.types = type_argument(value, place);
  } else if (keyword == "minimum") {
    rules.minimum = number_argument(value, place);
  } else if (keyword == "maximum") {
    rules.maximum = number_argument(value, place);
  } else if (keyword == "minLength") {
    rules.length.least = count_argument(value, place);
  } else if (keyword == "maxLength") {
    rules.length.most = count_argument(value, place);
  } else if (keyword == "format") {
    const auto format = text_argument(value, place);
    if (format != "date-time") {
      refuse(place, fmt::format("the format \"{}\" is not supported; only date-time is", printable(format)));
    }
    rules.date_time = true;
  } else if (keyword == "pattern") {
    try {
      rules.pattern.emplace(text_argument(value, place));
    } catch (const Invalid& error) {
      refuse(place, error.what());
    }
  } else {
    return false;
  }
  return true;
}

bool add_container_keyword(Rules& rules, std::string_view keyword, const json::value& value,
                           const std::string& place) {
  if (keyword == "minItems") {
    rules.item_count.least = count_argument(value, place);
  } else if (keyword == "maxItems") {
    rules.item_count.most = count_argument(value, place);
  } else if (keyword == "items") {
    rules.items = compile_at(value, place);
  } else if (keyword == "required") {
    for (const auto& name : array_argument(value, place))
      rules.required.emplace_back(text_argument(name, place));
  } else if (keyword == "properties") {
    if (!value.is_object()) refuse(place, fmt::format("must be an object, not {}", kind_name(value)));
    for (const auto& member : value.get_object()) {
      rules.properties[std::string(member.key())] =
          compile_at(member.value(), place + member_step(member.key()));
    }
  } else if (keyword == "additionalProperties") {
    rules.additional_properties = compile_at(value, place);
  } else {
    return false;
  }
  return true;
}

bool add_general_keyword(Rules& rules, std::string_view keyword, const json::value& value,
                         const std::string& place) {
  if (keyword == "const") {
    rules.constant.emplace(value, json::storage_ptr());
  } else if (keyword == "enum") {
    rules.choices.emplace(array_argument(value, place), json::storage_ptr());
  } else if (keyword == "allOf") {
    add_all_of(rules, value, place);
  } else if (keyword == "anyOf") {
    rules.any_of = branches_argument(value, place);
  } else if (keyword == "oneOf") {
    rules.one_of = branches_argument(value, place);
  } else if (keyword == "not") {
    rules.negated = compile_at(value, place);
  } else if (keyword == "if") {
    rules.condition = compile_at(value, place);
  } else if (keyword == "then") {
    rules.then = compile_at(value, place);
  } else if (keyword == "else") {
    rules.otherwise = compile_at(value, place);
  } else {
    return false;
  }
  rules.general = true;
  return true;
}

RulesPtr compile_at(const json::value& definition, const std::string& place) {
  auto rules = std::make_unique<Rules>();
  if (definition.is_bool()) {
    if (!definition.get_bool()) rules->types = 0;
    return rules;
  }
  if (!definition.is_object()) {
    refuse(place, fmt::format("must be an object or a boolean, not {}", kind_name(definition)));
  }
  for (const auto& member : definition.get_object()) {
    const std::string_view keyword = member.key();
    const auto inner = place + member_step(keyword);
    if (!is_annotation(keyword) && !add_scalar_keyword(*rules, keyword, member.value(), inner) &&
        !add_container_keyword(*rules, keyword, member.value(), inner) &&
        !add_general_keyword(*rules, keyword, member.value(), inner)) {
      refuse(place, fmt::format("the keyword \"{}\" is not supported", printable(keyword)));
    }
  }
  return rules;
}

}  // namespace

RulesPtr compile(const json::value& definition) {
  if (!nests_within(definition, kDeepestSchema)) {
    refuse("$", fmt::format("nests deeper than {} levels", kDeepestSchema));
  }
  return compile_at(definition, "$");
}

std::string member_step(std::string_view name) {
  const auto shown = printable(name);
  const bool plain = !shown.empty() && std::ranges::all_of(shown, [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
  });
  if (plain) return "." + shown;
  std::string step = "[";
  append_json_string(step, shown);
  return step + "]";
}

}  // namespace starflow::schema
