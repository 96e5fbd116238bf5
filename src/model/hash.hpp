#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "model/time.hpp"

namespace starflow {

std::string sha256_hex(std::string_view bytes);
/// Of the pieces that `next` gives, up to an empty one.
std::string sha256_hex_of_pieces(const std::function<std::string_view()>& next);
/// Its first 16 digits, as a number.
std::uint64_t sha256_number(std::string_view bytes);
/// The SHA-256 of the parts, each as "<byte length>:<value>" and joined by "|", cut to `digits` hex digits.
std::string hash_parts(std::initializer_list<std::string_view> parts, std::size_t digits = 64);
/// In a time that tells nothing of where they differ, or of their lengths.
bool same_secret(std::string_view left, std::string_view right);
/// The UUID of version 5 for a name.
std::string uuid_for(std::string_view name_space, std::string_view name);
std::string new_ulid(Millis now);

void append_hex(std::string& out, std::string_view bytes);
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

}  // namespace starflow
