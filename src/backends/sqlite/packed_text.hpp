// Most of Starflow's ids are hashes in hex, which take half the room as bytes. This is part of the stored
// format.
#pragma once

#include <string>
#include <string_view>

#include "sql/connection.hpp"

namespace starflow::sqlite {

constexpr std::size_t most_packed_bytes(std::size_t size) { return 3 * size + 4; }
/// Equal texts pack alike, and different ones differently. Most UTF-8 with no hash in it stays as it is.
/// Needs room for `most_packed_bytes`, and returns the end.
char* write_packed(char* next, std::string_view text);
/// True if it stays as it is.
bool append_packed(std::string& out, std::string_view text);
/// Throws Malformed.
void append_unpacked(std::string& out, std::string_view packed);
std::string unpacked(std::string_view packed);

/// A text as the columns of a record hold it. It must outlive a statement that it is bound to.
class PackedText {
 public:
  PackedText() = default;
  explicit PackedText(std::string_view text) { assign(text); }

  void assign(std::string_view text) { bytes_.clear(), is_plain_ = append_packed(bytes_, text); }
  std::string_view bytes() const { return bytes_; }
  operator Bytes() const { return {bytes(), is_plain_}; }  // NOLINT(google-explicit-constructor)

 private:
  std::string bytes_;
  bool is_plain_ = true;
};

/// Gives the connection the SQL functions packed(text) and unpacked(bytes).
void add_packing_functions(Connection& connection);

}  // namespace starflow::sqlite
