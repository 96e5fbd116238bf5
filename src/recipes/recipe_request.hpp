// From a recipe's templates to a request, with each value escaped for where it stands.
#pragma once

#include "hosts/inquiry.hpp"
#include "recipes/recipe.hpp"

namespace starflow {

/// What a recipe's places stand for, before the fields of the subject.
struct RequestValues {
  const Context& step;
  const std::string& base_url;
  /// These two may be empty. What would hold the key is then left out.
  std::string value;
  const std::string& key;
  /// A number or a cursor; null before the first cursor.
  json::value page;
};

/// Throws a permanent Failure if a field is missing, or cannot go where it is wanted.
Question question_from(const RecipeRequest& request, const RequestValues& values);

/// Whether a field is part of the host, which is then the subject's and no service's.
bool has_field_in_host(const FieldTemplate& url);

}  // namespace starflow
