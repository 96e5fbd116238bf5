// JSON text in and out, with exact numbers, and typed reads of an object's members.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "model/utf8.hpp"
#include "starflow/document.hpp"

namespace starflow {

/// For text that Starflow wrote itself: above any limit that the config allows.
inline constexpr std::size_t kOwnNesting = 600;

/// Throws Malformed, or Invalid for nesting past `max_nesting` and numbers that cannot be kept exactly.
json::value parse_json(std::string_view text, std::size_t max_nesting = kOwnNesting);
/// Also throws Invalid if the value is not an object.
Document parse_object(std::string_view text, std::size_t max_nesting = kOwnNesting);

/// Parses the value at the start of a stream, and says how many bytes it takes. `bytes_from` gives some bytes
/// from an offset on, or none at the end. Nothing if `parse_json` would throw.
std::optional<std::pair<json::value, std::size_t>> parse_first_value(
    const std::function<std::string_view(std::size_t offset)>& bytes_from, std::size_t max_nesting);

void append_json(std::string& out, const json::value& value);
void append_json(std::string& out, const Document& object);
void append_json_string(std::string& out, std::string_view text);
/// One spelling for equal values: keys sorted, and whole doubles as integers.
void append_canonical_json(std::string& out, const json::value& value);
void append_canonical_json(std::string& out, const Document& object);
std::string to_json(const json::value& value);
std::string to_json(const Document& object);

/// Equality of values, so 1 equals 1.0.
bool same_value(const json::value& left, const json::value& right);
/// "an object", "a string" and so on, for messages.
std::string_view kind_name(const json::value& value);

// Direct members only; a member that is absent or of another type gives the fallback.
std::string_view string_at(const Document& object, std::string_view key);
std::int64_t integer_at(const Document& object, std::string_view key, std::int64_t fallback = 0);
double number_at(const Document& object, std::string_view key, double fallback = 0);
bool flag_at(const Document& object, std::string_view key);
const Document& object_at(const Document& object, std::string_view key);
const json::array& array_at(const Document& object, std::string_view key);

}  // namespace starflow
