// The part of JSON Schema 2020-12 that StarIntel schemas use.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "starflow/document.hpp"

namespace starflow {

namespace schema {
struct Rules;
}

/// A compiled schema. Copies share it, and any number of threads may use it at once.
class Schema {
 public:
  /// Throws UsageError, naming the place and the cause, for a faulty schema or an unsupported keyword.
  explicit Schema(const json::value& definition);

  /// The first rule broken, such as "$.data.port: must be at most 65535 (maximum)". Nothing if valid.
  std::optional<std::string> violation(const json::value& value) const;
  std::optional<std::string> violation(const Document& document) const;

 private:
  std::shared_ptr<const schema::Rules> rules_;
};

}  // namespace starflow
