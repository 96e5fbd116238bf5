#include "backends/sqlite/index_keys.hpp"

#include <limits>

#include "model/hash.hpp"

namespace starflow::sqlite {
namespace {

constexpr std::uint64_t kLowHalf = 0xFFFF'FFFF;

/// SQLite stores 47 bits in six bytes.
std::int64_t short_key(std::string_view text) {
  return static_cast<std::int64_t>(sha256_number(text) >> 17U);
}

std::uint64_t group_bits(std::string_view id) {
  // A batch asks for the same few many times over.
  thread_local std::string last_group;
  thread_local std::uint64_t last_bits = sha256_number("") & ~kLowHalf;
  if (const auto group = id.substr(0, id.find('-')); group != last_group) {
    last_bits = sha256_number(group) & ~kLowHalf;
    last_group = group;
  }
  return last_bits;
}

}  // namespace

std::int64_t link_key(std::string_view link) { return link.empty() ? 0 : short_key(link) | 1; }

std::string_view parent_key(std::string_view parent) {
  if (parent.empty()) return {};
  // A step's outputs come together.
  thread_local std::string last_parent;
  thread_local std::string last_key;
  if (parent != last_parent) last_key = hash_parts({last_parent = parent}, 10);
  return last_key;
}

std::int64_t id_key(Table table, std::string_view id) {
  const bool grouped = table == Table::steps || table == Table::claims || table == Table::visits ||
                       table == Table::origins || table == Table::operations || table == Table::shelf ||
                       table == Table::reaches;
  if (!grouped) return short_key(id);
  return static_cast<std::int64_t>(group_bits(id) | (sha256_number(id) & kLowHalf));
}

std::pair<std::int64_t, std::int64_t> id_keys_under(std::string_view prefix) {
  if (prefix.find('-') == std::string_view::npos)
    return {std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max()};
  const std::uint64_t bits = group_bits(prefix);
  return {static_cast<std::int64_t>(bits), static_cast<std::int64_t>(bits | kLowHalf)};
}

}  // namespace starflow::sqlite
