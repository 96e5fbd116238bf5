#pragma once

#include <gmock/gmock.h>

#include <fstream>

#include "actors/builtin.hpp"
#include "model/json.hpp"
#include "starflow/testing.hpp"

namespace starflow {

inline ActorDefinition builtin(std::string_view name) {
  for (auto& definition : builtin_actors()) {
    if (definition.name == name) return definition;
  }
  throw std::invalid_argument("no such actor");
}

inline std::vector<Document> read_cases(const std::string& name) {
  std::ifstream file(STARFLOW_SOURCE_DIR "/tests/cases/" + name);
  std::vector<Document> cases;
  for (std::string line; std::getline(file, line);) cases.push_back(parse_object(line));
  EXPECT_FALSE(cases.empty()) << name;
  return cases;
}

}  // namespace starflow
