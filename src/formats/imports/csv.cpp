#include <fmt/core.h>

#include <algorithm>

#include "formats/imports/csv_rows.hpp"
#include "formats/imports/readers.hpp"
#include "model/error.hpp"
#include "model/indicator_search.hpp"
#include "model/plain_text.hpp"
#include "model/text.hpp"
#include "model/utf8.hpp"

namespace starflow {
namespace {

// The header is looked for among these.
constexpr std::size_t kLeadingRows = 30;
// Each indicator of a row has a copy of its cells.
constexpr std::size_t kMostKeptCells = 200;
constexpr std::size_t kMostKeptBytes = std::size_t{16} << 10U;

std::size_t filled_cells(const CsvRow& row) {
  return row.cells.size() - static_cast<std::size_t>(std::ranges::count(row.cells, ""));
}

bool holds_indicators(const CsvRow& row) {
  // Such as "user.name" and "event.id", in a header of such names.
  const bool is_dotted = std::ranges::count_if(row.cells, [](const std::string& cell) {
                           return cell.find('.') != std::string::npos;
                         }) > 1;
  bool holds = false;
  const auto judge = [&](const Indicator& found, std::size_t /*line*/) {
    const std::string_view suffix = std::string_view(found.key).substr(found.key.rfind('.') + 1);
    holds = holds || (!is_dotted && suffix != "name") || found.type != IndicatorType::domain ||
            !is_word_in(suffix, " email group host id name ");
  };
  for (const auto& cell : row.cells) find_indicators(cell, {judge});
  return holds;
}

// As a typist may vary it.
std::string folded(std::string_view name) {
  std::string plain = ascii_lower(without_invisibles(as_utf8(name)));
  for (auto at = plain.find("\u00a0"); at != std::string::npos; at = plain.find("\u00a0")) plain.erase(at, 2);
  std::erase_if(plain, [](char byte) { return is_among(byte, " \t\r\n_-#"); });
  return plain;
}

bool names_domains(std::string_view text) {
  return text.size() < 20 && is_word_in(folded(text), " domain domains domainname fqdn hostname ");
}

bool has_swallowed_rows(std::string_view cell) {
  const auto quote = cell.find('"');
  return quote != std::string_view::npos && cell.find_first_of("\r\n") < quote &&
         is_among(cell[quote - 1], ",;\t|") && std::ranges::count(cell, '"') % 2 == 1;
}

bool names_values(std::string_view header) {
  return names_domains(header) || is_word_in(folded(header), " indicator indicators ioc iocs url urls ");
}

// Under such a header, "john.do" is no domain and "1.2.3.4" no address.
bool is_ruled_out(std::string_view header, IndicatorType type) {
  const std::string name = folded(header);
  return (type == IndicatorType::host && name.ends_with("version")) ||
         (type == IndicatorType::domain && is_word_in(name, " account filename user username "));
}

class Sheet {
 public:
  Sheet(std::string_view column, Findings& findings) : column_name_(column), findings_(findings) {}

  void add(CsvRow row) {
    if (has_begun_) return read_row(row);
    leading_.push_back(std::move(row));
    if (leading_.size() == kLeadingRows) begin();
  }

  void begin() {
    if (std::exchange(has_begun_, true) || leading_.empty()) return;
    const auto header = column_name_.empty() ? likely_header() : header_with_column();
    for (auto row = leading_.begin(); row != leading_.end(); ++row) {
      if (row == header) {
        header_ = row->cells;
      } else if (column_name_.empty() || row > header) {
        read_row(*row);
      }
    }
    leading_ = {};
  }

 private:
  using Rows = std::vector<CsvRow>;

  // The fullest row above the data. A title has fewer cells than the table, and may name an indicator.
  Rows::iterator likely_header() {
    const std::size_t widest = filled_cells(std::ranges::max(leading_, {}, filled_cells));
    auto header = leading_.end();
    for (auto row = leading_.begin(); row != leading_.end(); ++row) {
      const std::size_t filled = filled_cells(*row);
      if (holds_indicators(*row)) {
        if (filled == widest || (filled > 1 && header != leading_.end())) break;
      } else if (header == leading_.end() ? 2 * filled >= widest
                                          : filled > filled_cells(*header) || widest == 1) {
        header = row;
      }
    }
    return header;
  }

  Rows::iterator header_with_column() {
    const auto has_column = [&](const CsvRow& row) {
      return std::ranges::count(row.cells, folded(column_name_), folded) > 0;
    };
    auto header = likely_header();
    if (header == leading_.end() || !has_column(*header)) {
      const auto other = std::ranges::find_if(leading_, has_column);
      if (other == leading_.end()) {
        throw Invalid(fmt::format("it has no column \"{}\"; {}", printable(column_name_),
                                  header == leading_.end()
                                      ? "it seems to have no header"
                                      : "its columns are: " + printable(join(header->cells), 1000)));
      }
      header = other;
    }
    for (const auto& name : header->cells) is_chosen_.push_back(folded(name) == folded(column_name_));
    return header;
  }

  std::string name_of(std::size_t column) const {
    return column < header_.size() && !header_[column].empty() ? printable(header_[column])
                                                               : fmt::format("column {}", column + 1);
  }

  Document details_of(const CsvRow& row, std::size_t column) const {
    Document cells;
    std::size_t room = kMostKeptBytes;
    for (std::size_t other = 0; other < std::min(row.cells.size(), kMostKeptCells); ++other) {
      const std::string& cell = row.cells[other];
      if (other == column || cell.empty()) continue;
      std::string name = name_of(other);
      if (cells.contains(name)) name += fmt::format(" ({})", other + 1);
      cells[name] = printable(without_terminal_codes(cell.substr(0, 2 * room + 1)), room);
      room -= std::min(room, cell.size());
    }
    return {{"row", row.number}, {"column", name_of(column)}, {"cells", std::move(cells)}};
  }

  void read_row(const CsvRow& row) {
    // As where two exports were joined.
    if (row.cells == header_) return;

    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const bool is_chosen = column < is_chosen_.size() && is_chosen_[column];
      if (!is_chosen && !is_chosen_.empty() && has_swallowed_rows(row.cells[column]))
        findings_.rejected(row.number, "a quote is not closed, so the rows after it are part of its cell");
      if (row.cells[column].empty() || (!is_chosen && !is_chosen_.empty())) continue;
      const bool is_value = is_chosen || (column < header_.size() && names_values(header_[column])) ||
                            (column > 0 && names_domains(row.cells[column - 1])) ||
                            (column + 1 < row.cells.size() && names_domains(row.cells[column + 1]));
      // These mean that there is no value.
      if (!read_cell(row, column, is_value) && is_chosen &&
          !is_word_in(ascii_lower(row.cells[column]), " - -- n/a na none null ")) {
        findings_.rejected(row.number, fmt::format("\"{}\" {}", printable(row.cells[column]),
                                                   why_not_recognised(row.cells[column])));
      }
    }
  }

  // In a cell that `is_value`, "update.zip" is a domain. False if the cell gives nothing.
  bool read_cell(const CsvRow& row, std::size_t column, bool is_value) {
    const std::string& cell = row.cells[column];
    std::optional<Document> details;
    bool gave = false;
    const auto found = [&](const Indicator& indicator, std::size_t /*line*/) {
      if (!is_value && column < header_.size() && is_ruled_out(header_[column], indicator.type)) return;
      if (!details) details = details_of(row, column);
      findings_.found(indicator, *details);
      gave = true;
    };
    const auto doubted = [&](std::string_view why, std::size_t /*line*/) {
      findings_.rejected(row.number, why), gave = true;
    };
    const auto scheme_end = cell.find("://");
    const bool may_be_whole = scheme_end == std::string::npos
                                  ? is_value
                                  : scheme_end == cell.rfind("://") && cell.find('|') == std::string::npos;
    if (const auto whole = may_be_whole ? parse_indicator(cell) : std::nullopt) {
      found(*whole, 0);
    } else {
      find_indicators(cell, {found, doubted});
    }
    return gave;
  }

  std::string_view column_name_;
  Findings& findings_;
  Rows leading_;
  bool has_begun_ = false;
  std::vector<std::string> header_;
  std::vector<bool> is_chosen_;
};

}  // namespace

void read_csv(const ByteSource& source, std::string_view column, Findings& findings) {
  Sheet sheet(column, findings);
  for_each_csv_row(source, [&](CsvRow row) { sheet.add(std::move(row)); });
  sheet.begin();
}

}  // namespace starflow
