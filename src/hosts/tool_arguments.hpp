#pragma once

#include "hosts/field_template.hpp"
#include "starflow/actor.hpp"

namespace starflow {

/// A tool's command line, in which an input's values can be nothing but values.
class ToolArguments {
 public:
  /// Throws Invalid if a field stands where it would name the program or a flag, or be a shell's code.
  explicit ToolArguments(const std::vector<std::string>& words);

  const std::string& program() const { return words_.front().head(); }
  /// From the program's name on. Throws a permanent Failure, naming the field.
  std::vector<std::string> fill(const Context& step) const;

 private:
  std::vector<FieldTemplate> words_;
};

}  // namespace starflow
