#include "model/tlp.hpp"

#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::array<std::string_view, 6> kTlpLevels = {"clear", "white",        "green",
                                                        "amber", "amber+strict", "red"};

}  // namespace

std::string tlp_level(std::string_view marking) {
  std::string level = ascii_lower(marking);
  std::erase(level, ' ');
  if (level.starts_with("tlp:")) level.erase(0, 4);
  return std::ranges::count(kTlpLevels, level) > 0 ? level : "";
}

std::string_view stricter_tlp(std::string_view one, std::string_view other) {
  if (one.empty() || other.empty()) return one.empty() ? other : one;
  return std::ranges::find(kTlpLevels, other) > std::ranges::find(kTlpLevels, one) ? other : one;
}

void tighten_tlp(Document& details, std::string_view level) {
  const std::string_view present = string_at(details, "tlp");
  if (stricter_tlp(present, level) != present) details["tlp"] = level;
}

}  // namespace starflow
