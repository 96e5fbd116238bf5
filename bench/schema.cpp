// Prints the microseconds to validate one 0.9 document, and to parse it: bench_schema SCHEMA FIXTURES
#include "schema/schema.hpp"

#include <chrono>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

#include "model/json.hpp"

namespace {

template <class Inputs, class Work>
double microseconds_each(const Inputs& inputs, const Work& work) {
  constexpr int kRounds = 5000;
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < kRounds; ++round) {
    for (const auto& input : inputs) {
      if (!work(input)) throw std::runtime_error("a valid fixture was refused");
    }
  }
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return time.count() / kRounds / static_cast<double>(inputs.size());
}

}  // namespace

int main(int argc, char** argv) {
  using namespace starflow;
  if (argc != 3) return 2;
  std::ifstream schema_file(argv[1]);
  const Schema schema(parse_json(std::string(std::istreambuf_iterator<char>(schema_file), {})));
  std::vector<Document> documents;
  std::vector<std::string> texts;
  std::ifstream fixtures(argv[2]);
  for (std::string line; std::getline(fixtures, line);) {
    const Document fixture = parse_object(line);
    if (flag_at(fixture, "valid"))
      texts.push_back(to_json(documents.emplace_back(object_at(fixture, "document"))));
  }
  std::printf(
      "%f %f\n",
      microseconds_each(documents, [&](const Document& document) { return !schema.violation(document); }),
      microseconds_each(texts, [](const std::string& text) { return !parse_object(text).empty(); }));
}
