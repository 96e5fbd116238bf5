// A record as its row holds it, but for its place and revision. It is one run of bytes, so that it passes
// cheaply from the thread that made the record to the one that writes.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "ports/store.hpp"
#include "sql/connection.hpp"

namespace starflow::sqlite {

class EncodedRow {
 public:
  /// `postings` are numbers, and no column.
  enum Part : std::size_t { id, dataset, dtype, actor, type, trace, link, postings, counts, body };

  static void encode(std::string& out, Table table, std::string_view record_id, const Document& record);

  EncodedRow() = default;
  /// What `encode` made. It must outlive this.
  explicit EncodedRow(std::string_view bytes);

  Bytes operator[](Part part) const;
  std::size_t posting_count() const { return (*this)[postings].bytes.size() / sizeof(std::int64_t); }
  std::int64_t posting(std::size_t place) const;

  struct Head {
    std::int64_t key = 0;
    std::int64_t link_key = 0;
    Millis at = 0;
    /// About the size of the body as JSON text.
    std::size_t text_size = 0;
    std::uint64_t body_hash = 0;
    /// Where each part ends. The body ends with the bytes.
    std::array<std::uint32_t, body> ends{};
    /// A bit for each part that is bound as text.
    std::uint32_t texts = 0;
  };
  Head head;

 private:
  std::string_view bytes_;
};

}  // namespace starflow::sqlite
