// The Traffic Light Protocol's levels, as an import keeps them on its relations.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "starflow/document.hpp"

namespace starflow {

/// The ids of the markings that STIX predefines: those of TLP 1.0, and then of 2.0.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kTlpMarkings = {{
    {"613f2e26-407d-48c7-9eca-b8e91df99dc9", "white"},
    {"34098fce-860f-48ae-8e50-ebd3cc5e41da", "green"},
    {"f88d31f6-486f-44da-b317-01333bde0b82", "amber"},
    {"5e57c739-391a-4eb3-b6be-7d15ca92d5ed", "red"},
    {"94868c89-83c2-464b-929b-a1a8aa3c8487", "clear"},
    {"bab4a63c-aed9-4cf5-a766-dfca5abac2bb", "green"},
    {"55d920b0-5e8b-4f79-9ee9-91f868d9b421", "amber"},
    {"939a9414-2ddd-4d32-a0cd-375ea402b003", "amber+strict"},
    {"e828b379-4e03-4974-9ac4-e53a884c97c1", "red"},
}};

/// The strictest level that any service may be told about.
inline constexpr std::string_view kShareableTlp = "green";

/// "amber" from "TLP:AMBER" or "amber". Empty for any other text.
std::string tlp_level(std::string_view marking);
/// Of two levels, either of which may be empty.
std::string_view stricter_tlp(std::string_view one, std::string_view other);
/// Whether `level`, which may be empty, allows less than `most` does.
inline bool is_above_tlp(std::string_view level, std::string_view most) {
  return stricter_tlp(most, level) != most;
}
/// Sets `tlp` in the details, unless they have a stricter one.
void tighten_tlp(Document& details, std::string_view level);

}  // namespace starflow
