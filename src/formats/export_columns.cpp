#include "formats/export_columns.hpp"

#include <algorithm>
#include <array>

#include "model/annotation.hpp"
#include "model/envelope.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostColumns = 1000;
constexpr std::size_t kLongestColumnName = 128;
constexpr std::string_view kOtherColumn = "_other";
constexpr auto kIdentityColumns = std::to_array<std::string_view>({"_id", "dtype", "dataset"});
constexpr auto kBookkeepingColumns = std::to_array<std::string_view>(
    {"sources", "evidence", "date_added", "date_updated", "schema_version", "version", "_rev"});
constexpr std::string_view kLineagePrefix = "extensions.star_server.";
// 9999-12-31T23:59:59Z
constexpr std::int64_t kLastSecond = 253'402'300'799;

// Where two fields come to one name, the later takes a longer one.
void put_field(Document& row, std::string name, const json::value& value) {
  if (value.is_object() && name.size() < kLongestColumnName) {
    for (const auto& member : value.get_object())
      put_field(row, name + "." + std::string(member.key()), member.value());
  } else if (!value.is_null()) {
    if (row.contains(name)) name += "." + std::to_string(row.size());
    while (row.contains(name)) name += '_';
    row[name] = value;
  }
}

bool is_unix_time(const json::value& value) {
  return value.is_int64() && value.get_int64() >= 0 && value.get_int64() <= kLastSecond;
}

Document flat_row(const Document& document) {
  Document row{{"dataset", dataset_of(document)}};
  for (const auto& member : document) {
    const std::string_view key = member.key();
    if (key == "dataset" || (key == "data" && member.value().is_object())) continue;
    if (is_own_date(document, key) && !key.starts_with("date_") && is_unix_time(member.value())) {
      put_field(row, key == "dateAdded" || key == "createdAt" ? "date_added" : "date_updated",
                json::value(format_time(member.value().get_int64() * 1000)));
    } else if (is_camel_case(document) && is_relation(document) &&
               (key == "source" || key == "destination")) {
      put_field(row, key == "source" ? "source" : "target", json::value(referred_id(member.value())));
    } else {
      put_field(row, std::string(key), member.value());
    }
  }
  for (const auto& member : object_at(document, "data")) {
    std::string name(member.key());
    if (is_relation(document) && name == "subject") name = "source";
    if (is_relation(document) && name == "object") name = "target";
    put_field(row, row.contains(name) ? "data." + std::string(member.key()) : name, member.value());
  }
  for (const std::string_view name : {"tags", "note"}) {
    const std::string whole = std::string("extensions.").append(kAnnotationKey).append(".").append(name);
    if (row.contains(whole) && !row.contains(name))
      row[name] = json::value(row.at(whole)), row.stable_erase(whole);
  }
  return row;
}

Columns::Kind kind_of(const json::value& value) {
  if (value.is_bool()) return Columns::Kind::boolean;
  if (value.is_int64()) return Columns::Kind::whole;
  return value.is_double() ? Columns::Kind::real : Columns::Kind::text;
}

Columns::Kind kind_for_both(Columns::Kind left, Columns::Kind right) {
  if (left == right) return left;
  return std::min(left, right) == Columns::Kind::boolean ? Columns::Kind::text : std::max(left, right);
}

std::ptrdiff_t column_rank(const Columns::Column& column) {
  const auto* identity = std::ranges::find(kIdentityColumns, column.name);
  if (identity != kIdentityColumns.end()) return identity - kIdentityColumns.end();
  const auto* bookkeeping = std::ranges::find(kBookkeepingColumns, column.name);
  if (bookkeeping == kBookkeepingColumns.end() && !column.name.starts_with(kLineagePrefix)) return 0;
  return 1 + (bookkeeping - kBookkeepingColumns.begin());
}

}  // namespace

Columns::Columns() : Columns(std::vector<std::string>(kIdentityColumns.begin(), kIdentityColumns.end())) {
  is_chosen_ = false;
  unmet_.clear();
}

Columns::Columns(const std::vector<std::string>& chosen)
    : is_chosen_(true), unmet_(chosen.begin(), chosen.end()) {
  for (const auto& name : chosen) {
    places_.emplace(name, columns_.size());
    columns_.push_back({name});
  }
}

void Columns::learn(const Document& document) {
  for (const auto& member : flat_row(document)) {
    const std::string_view name = member.key();
    if (is_chosen_) {
      unmet_.erase(std::string(name));
    } else if (const auto place = places_.find(name); place != places_.end()) {
      Kind& kind = columns_[place->second].kind;
      kind = kind_for_both(kind, kind_of(member.value()));
    } else if (columns_.size() + 1 < kMostColumns && !name.empty() && name.size() <= kLongestColumnName &&
               name != kOtherColumn && legible(name) == name) {
      places_.emplace(name, columns_.size());
      columns_.push_back({std::string(name), kind_of(member.value())});
    }
  }
}

const std::vector<Columns::Column>& Columns::settle() {
  if (is_chosen_) return columns_;
  std::ranges::stable_sort(columns_, {}, column_rank);
  for (std::size_t i = 0; i < columns_.size(); ++i) places_[columns_[i].name] = i;
  columns_.push_back({std::string(kOtherColumn)});
  return columns_;
}

std::vector<Columns::Cell> Columns::cells(const Document& document) const {
  std::vector<Cell> cells;
  Document other;
  for (const auto& member : flat_row(document)) {
    const json::value& value = member.value();
    const auto place = places_.find(std::string_view(member.key()));
    const Column* column = place == places_.end() ? nullptr : &columns_[place->second];
    if (column == nullptr || kind_for_both(column->kind, kind_of(value)) != column->kind) {
      other[member.key()] = value;
    } else {
      cells.push_back({place->second, value.is_string() ? std::string(value.get_string()) : to_json(value),
                       value.is_string() || value.is_structured()});
    }
  }
  if (!other.empty() && !is_chosen_) cells.push_back({columns_.size() - 1, to_json(other), true});
  std::ranges::sort(cells, {}, &Cell::column);
  return cells;
}

std::string legible(std::string_view text) {
  std::string kept;
  kept.reserve(text.size());
  while (!text.empty()) {
    const char first = text.front();
    const bool control =
        static_cast<unsigned char>(first) < 0x20 && first != '\t' && first != '\n' && first != '\r';
    const bool non_character = first == '\xEF' && (text.starts_with("\uFFFE") || text.starts_with("\uFFFF"));
    if (control || non_character) {
      kept += "\uFFFD";
    } else {
      kept += first;
    }
    text.remove_prefix(non_character ? 3 : 1);
  }
  return kept;
}

}  // namespace starflow
