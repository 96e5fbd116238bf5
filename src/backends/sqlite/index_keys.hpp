// Ids and links are long and come in no order, so an index of them would be large, and each commit would
// rewrite much of it. The indexes hold these short hashes instead. Two texts may share one, so every lookup
// compares the text as well. They are part of the stored format.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "ports/store.hpp"

namespace starflow::sqlite {

/// Zero for an empty link, and only for that.
std::int64_t link_key(std::string_view link);
/// Empty for an empty one. Valid until this thread's next call.
std::string_view parent_key(std::string_view parent);

/// In a table that is listed by prefix, ids that agree up to their first "-" get neighbouring keys.
std::int64_t id_key(Table table, std::string_view id);

/// The least and the greatest key that an id with this prefix can have in such a table.
std::pair<std::int64_t, std::int64_t> id_keys_under(std::string_view prefix);

}  // namespace starflow::sqlite
