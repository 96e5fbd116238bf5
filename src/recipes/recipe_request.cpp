#include "recipes/recipe_request.hpp"

#include <fmt/core.h>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/lookup.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

bool ends_within_host(std::string_view start) {
  const auto scheme_end = start.find("://");
  return !start.starts_with('/') &&
         start.find_first_of("/?#", scheme_end == std::string_view::npos ? 0 : scheme_end + 3) ==
             std::string_view::npos;
}

std::string escaped_in_url(const std::string& value, std::string_view before) {
  if (ends_within_host(before)) {
    const auto host = parse_host(value);
    if (!host || host->name != ascii_lower(value))
      throw Invalid(fmt::format("\"{}\" cannot be part of a host's name", printable(value)));
    return host->name.find(':') == std::string::npos ? host->name : '[' + host->name + ']';
  }
  // No escape keeps ".." from leading up.
  if (consists_of(value, ".") && before.find('?') == std::string_view::npos)
    throw Invalid(fmt::format("\"{}\" cannot be part of a path", printable(value)));
  // Some services do not decode the colons of an IPv6 address, and here they are no marks.
  return replaced(url_escaped(value), "%3A", ":");
}

std::string plain_text_of(const json::value& value) {
  return value.is_string() ? std::string(value.get_string()) : to_json(value);
}

class RequestWriter {
 public:
  explicit RequestWriter(const RequestValues& values)
      : values_(values), own_{{"value", values.value}, {"key", values.key}, {"page", values.page}} {}

  Url url(const RecipeRequest& request) const {
    std::string text = request.url.fill({&own_, &subject_of(values_.step)}, escaped_in_url);
    if (text.starts_with('/')) text.insert(0, values_.base_url);
    if (request.pages && !request.pages->parameter.empty() && !values_.page.is_null()) {
      text += fmt::format("{}{}={}", text.find('?') == std::string::npos ? '?' : '&',
                          url_escaped(request.pages->parameter), url_escaped(plain_text_of(values_.page)));
    }
    if (auto url = parse_web_url(text)) return std::move(*url);
    throw Invalid("its values give no valid URL");
  }

  // Null if it is to be left out.
  json::value filled(const json::value& written) const {
    if (const auto* object = written.if_object()) return filled(*object);
    if (const auto* list = written.if_array()) {
      json::array items;
      for (const auto& item : *list) {
        if (auto value = filled(item); !value.is_null()) items.push_back(std::move(value));
      }
      return items;
    }
    if (!written.is_string()) return written;
    if (written.get_string() == "{page}") return values_.page;
    const FieldTemplate text(written.get_string());
    if ((text.has_field("key") && values_.key.empty()) || (text.has_field("page") && values_.page.is_null()))
      return nullptr;
    return json::string(text.fill({&own_, &subject_of(values_.step)}));
  }

  Document filled(const Document& written) const {
    Document members;
    for (const auto& member : written) {
      if (auto value = filled(member.value()); !value.is_null()) members[member.key()] = std::move(value);
    }
    return members;
  }

 private:
  const RequestValues& values_;
  const Document own_;
};

WebRequest write_request(const RecipeRequest& recipe, const RequestValues& values) {
  const RequestWriter writer(values);
  WebRequest request{writer.url(recipe)};
  bool has_type = false;
  for (const auto& header : writer.filled(recipe.headers)) {
    const std::string value = plain_text_of(header.value());
    if (std::ranges::any_of(value, [](char byte) { return byte < ' ' && !is_wide(byte); }))
      throw Invalid(fmt::format("the header {} would hold a line break or a control character",
                                std::string_view(header.key())));
    request.headers.push_back(fmt::format("{}: {}", std::string_view(header.key()), value));
    has_type = has_type || ascii_lower(header.key()) == "content-type";
  }
  if (!recipe.json.is_null()) {
    request.body = to_json(writer.filled(recipe.json));
    if (!has_type) request.headers.emplace_back("Content-Type: application/json");
  } else if (recipe.is_post) {
    std::vector<std::string> pairs;
    for (const auto& field : writer.filled(recipe.form))
      pairs.push_back(url_escaped(field.key()) + '=' + url_escaped(plain_text_of(field.value())));
    request.body = join(pairs, "&");
  }
  return request;
}

}  // namespace

bool has_field_in_host(const FieldTemplate& url) { return url.has_fields() && ends_within_host(url.head()); }

Question question_from(const RecipeRequest& request, const RequestValues& values) {
  try {
    return {.request = write_request(request, values), .is_to_subject = has_field_in_host(request.url)};
  } catch (const Invalid& error) {
    throw Failure::permanent(fmt::format("no request can be made: {}", error.what()));
  }
}

}  // namespace starflow
