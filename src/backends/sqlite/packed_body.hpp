// The bodies of the records that each step adds are mostly Starflow's own words and hashes, and repeat their
// row's columns. Packed, they take a third of the room, and are quicker to write and to read than JSON text.
// This is part of the stored format, which docs/internals/architecture.md describes.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "ports/store.hpp"
#include "sql/connection.hpp"

namespace starflow::sqlite {

/// The other tables hold JSON text, and so do the rows of format 1.
bool has_packed_bodies(Table table);

/// The row's id, trace and link, to which a body refers: as texts to pack it, and packed to unpack it.
using RowTexts = std::array<std::string_view, 3>;

/// Returns about the size that it has as JSON text.
std::size_t append_packed_body(std::string& out, const Document& body, const RowTexts& row = {});
/// Takes JSON text too. Throws Malformed.
Document unpack_body(std::string_view stored, const RowTexts& row = {});
/// What `append_packed_body` returned, or else the size of the text.
std::size_t unpacked_size(std::string_view stored);

/// For `read_record`, as the first columns of a SELECT.
inline constexpr std::string_view kRecordColumns = "id, trace, link, rev, body";
inline constexpr int kRecordColumnCount = 5;
/// Adds its unpacked size to `bytes`.
Record read_record(const Statement& row, std::size_t& bytes);

}  // namespace starflow::sqlite
