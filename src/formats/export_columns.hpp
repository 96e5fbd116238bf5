// Documents as rows of a table, with the same columns for both generations.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "starflow/document.hpp"

namespace starflow {

/// Learns the columns in one walk through the documents, and lays them out in a second. The last column
/// holds, as JSON, whatever fits no other: there are too many, or the document has changed between the walks.
class Columns {
 public:
  enum class Kind { boolean, whole, real, text };
  struct Column {
    std::string name;
    Kind kind = Kind::text;
  };
  struct Cell {
    std::size_t column = 0;
    /// A list or an object is written as JSON.
    std::string text;
    bool is_text = false;
  };

  Columns();
  /// Just these, in this order.
  explicit Columns(const std::vector<std::string>& chosen);
  /// Those of the chosen that no document has had.
  const std::set<std::string, std::less<>>& unmet() const { return unmet_; }
  void learn(const Document& document);
  /// Ends the learning. Identity comes first, then the types' own fields, then bookkeeping.
  const std::vector<Column>& settle();
  /// Those that have a value, in the order of the columns.
  std::vector<Cell> cells(const Document& document) const;

 private:
  bool is_chosen_ = false;
  std::set<std::string, std::less<>> unmet_;
  std::vector<Column> columns_;
  std::map<std::string, std::size_t, std::less<>> places_;
};

/// With U+FFFD for each character that XML cannot hold: controls other than tab and line ends, U+FFFE,
/// U+FFFF.
std::string legible(std::string_view text);

}  // namespace starflow
