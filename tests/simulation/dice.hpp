#pragma once

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace starflow::sim {

/// The one source of chance. It avoids the standard distributions, which differ between libraries.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t bound) { return engine_() % bound; }
  int between(int least, int most) {
    return least + static_cast<int>(below(static_cast<std::size_t>(most - least) + 1));
  }
  /// Never, for zero.
  bool one_in(std::size_t times) { return times != 0 && below(times) == 0; }

  template <class Value>
  Value pick(const std::vector<Value>& values) {
    return values[below(values.size())];
  }
  template <class Value>
  void shuffle(std::vector<Value>& values) {
    for (std::size_t left = values.size(); left > 1; --left) std::swap(values[left - 1], values[below(left)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace starflow::sim
