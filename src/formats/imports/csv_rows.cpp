#include "formats/imports/csv_rows.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/imports/readers.hpp"
#include "model/error.hpp"
#include "model/plain_text.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kCsvChunkBytes = std::size_t{64} << 10U;
constexpr std::size_t kLongestRow = std::size_t{1} << 20U;

class RowParser {
 public:
  explicit RowParser(char separator) {
    csv_init(&parser_, CSV_REPALL_NL | CSV_STRICT_FINI);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;
  ~RowParser() { csv_free(&parser_); }

  /// The rows that these bytes complete. No bytes end the input.
  std::vector<CsvRow> feed(std::string_view bytes) {
    row_bytes_ += bytes.size();
    if (!bytes.empty() &&
        csv_parse(&parser_, bytes.data(), bytes.size(), on_cell, on_row, this) < bytes.size())
      throw std::bad_alloc();
    // The library sees an open quote at the end only in its strict mode, which would refuse `5" disk` too.
    if (bytes.empty()) csv_set_opts(&parser_, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
    const bool is_open = bytes.empty() && csv_fini(&parser_, on_cell, on_row, this) != 0;
    if (is_open || row_bytes_ > kLongestRow + kCsvChunkBytes) {
      throw Invalid(fmt::format("row {} {}; mend it, or read the file as text", row_.number,
                                is_open ? "opens a quote that is never closed"
                                        : "is longer than 1 MiB, or opens a quote that is never closed"));
    }
    return std::exchange(rows_, {});
  }

 private:
  static void on_cell(void* bytes, std::size_t size, void* self) {
    const std::string_view cell(static_cast<const char*>(bytes), size);
    static_cast<RowParser*>(self)->row_.cells.emplace_back(without_outer_spaces(cell));
  }
  static void on_row(int ending, void* self) { static_cast<RowParser*>(self)->end_row(ending); }

  void end_row(int ending) {
    row_bytes_ = 0;
    if (std::exchange(last_ending_, ending) == '\r' && ending == '\n' && row_.cells.empty()) return;
    CsvRow row = std::exchange(row_, {row_.number + 1});
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows_.push_back(std::move(row));
  }

  csv_parser parser_{};
  CsvRow row_{1};
  std::vector<CsvRow> rows_;
  std::size_t row_bytes_ = 0;
  int last_ending_ = 0;
};

// The one that cuts the most rows into the same number of cells. Of equals, the rarer in prose wins.
char separator_of(std::string_view start) {
  // For one column, whose values may hold commas.
  constexpr char kNoSeparator = '\x1f';
  char best = kNoSeparator;
  std::pair<std::size_t, std::size_t> best_agreement;
  for (const char separator : {'\t', ';', ',', '|'}) {
    std::map<std::size_t, std::size_t> rows_by_width;
    std::size_t cut_quotes = 0;
    // Those above the table may be titles.
    std::size_t whole_above = 0;
    std::size_t whole_below = 0;
    for (const CsvRow& row : RowParser(separator).feed(std::string(start) + '\n')) {
      // A cell that ends in a quote which it did not open has been cut out of a longer one.
      const bool is_cut = std::ranges::any_of(
          row.cells, [](const std::string& cell) { return std::ranges::count(cell, '"') % 2 == 1; });
      cut_quotes += is_cut ? 1 : 0;
      ++(row.cells.size() > 1    ? rows_by_width[row.cells.size()]
         : rows_by_width.empty() ? whole_above
                                 : whole_below);
    }
    for (const auto& [width, rows] : rows_by_width) {
      if (whole_above > 0 && (rows == 1 || rows < whole_below / 2)) continue;
      if (const std::pair agreement(rows, SIZE_MAX - cut_quotes); agreement > best_agreement)
        best = separator, best_agreement = agreement;
    }
  }
  return best;
}

}  // namespace

void for_each_csv_row(const ByteSource& source, const std::function<void(CsvRow)>& visit) {
  std::string chunk(without_bom(read_up_to(source, kCsvChunkBytes)));
  // Excel's own way to name it, in a line that is no row.
  const bool is_named = chunk.starts_with("sep=") && chunk.size() > 5 && is_line_break(chunk[5]);
  RowParser parser(is_named ? chunk[4] : separator_of(chunk));
  if (is_named) chunk.erase(0, chunk.substr(5).starts_with("\r\n") ? 7 : 6);
  for (;; chunk = read_up_to(source, kCsvChunkBytes)) {
    for (CsvRow& row : parser.feed(chunk)) visit(std::move(row));
    if (chunk.empty()) return;
  }
}

}  // namespace starflow
