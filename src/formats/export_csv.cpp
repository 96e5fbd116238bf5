// RFC 4180, as spreadsheets want it.
#include <algorithm>
#include <array>
#include <memory>

#include "formats/export_columns.hpp"
#include "formats/export_pass.hpp"
#include "model/text.hpp"
#include "model/utf8.hpp"

namespace starflow {
namespace {

// Excel holds 32,767 UTF-16 units in a cell, and starts a new row with the rest.
constexpr std::size_t kLongestCell = 32'765;

bool starts_formula(std::string_view text) {
  constexpr auto kSigns = std::to_array<std::string_view>({"=", "+", "-", "@", "＝", "＋", "－", "＠"});
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return std::ranges::any_of(kSigns, [&](std::string_view sign) { return text.starts_with(sign); });
}

void append_csv_text(std::string& out, std::string_view text) {
  out += starts_formula(text) ? "\"'" : "\"";
  std::size_t units = 0;
  const std::string whole = legible(text);
  for (std::string_view rest = whole; !rest.empty();) {
    const std::string_view character = first_character(rest);
    rest.remove_prefix(character.size());
    // A spreadsheet counts in UTF-16.
    units += character.size() == 4 ? 2 : 1;
    if (units > kLongestCell) {
      out += "…";
      break;
    }
    out += character == "\"" ? "\"\"" : character;
  }
  out += '"';
}

struct CsvSheet {
  void write_heading(std::string& out) {
    // Without the mark, Excel takes the file for the local code page.
    out += "\uFEFF";
    for (const auto& column : columns.settle()) {
      if (width++ > 0) out += ',';
      append_csv_text(out, column.name);
    }
    out += "\r\n";
  }

  void write_row(const Document& document, std::string& out) const {
    std::size_t column = 0;
    for (const auto& cell : columns.cells(document)) {
      out.append(cell.column - column, ',');
      column = cell.column;
      if (cell.is_text) {
        append_csv_text(out, cell.text);
      } else {
        out += cell.text;
      }
    }
    out.append(width - 1 - column, ',');
    out += "\r\n";
  }

  Columns columns;
  std::size_t width = 0;
};

}  // namespace

std::vector<ExportPass> csv_passes(const ExportRequest& request) {
  const DocumentFilter& filter = request.filter;
  const auto sheet =
      std::make_shared<CsvSheet>(CsvSheet{request.columns.empty() ? Columns() : Columns(request.columns)});
  return {
      {filter, [sheet](const Document& document, std::string& /*out*/) { sheet->columns.learn(document); },
       [sheet, remark = request.remark](std::string& out) {
         for (const auto& name : sheet->columns.unmet())
           remark("no document has the column \"" + printable(name) + '"');
         sheet->write_heading(out);
       }},
      {filter, [sheet](const Document& document, std::string& out) { sheet->write_row(document, out); }}};
}

}  // namespace starflow
