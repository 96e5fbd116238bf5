// The indicators that are not links, for indicator_search.cpp.
#pragma once

#include <functional>

#include "model/indicator.hpp"
#include "model/plain_text.hpp"

namespace starflow {

/// Gets where in the text each one is written.
using TakeWord = std::function<void(std::size_t start, std::size_t end, std::optional<Indicator>)>;

void search_words(const PlainProse& prose, std::size_t from, std::size_t to, const TakeWord& take);

}  // namespace starflow
