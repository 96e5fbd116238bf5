#pragma once

#include <functional>
#include <type_traits>
#include <vector>

namespace starflow {

/// What `make` gives for each of `values`, in order.
template <class Values, class Make>
auto map_to(Values&& values, Make make) {
  std::vector<std::decay_t<std::invoke_result_t<Make&, decltype(*values.begin())>>> made;
  made.reserve(values.size());
  for (auto& value : values) made.push_back(std::invoke(make, value));
  return made;
}

}  // namespace starflow
