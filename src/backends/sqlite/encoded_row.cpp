#include "backends/sqlite/encoded_row.hpp"

#include <cstring>

#include "backends/sqlite/index_keys.hpp"
#include "backends/sqlite/packed_body.hpp"
#include "backends/sqlite/packed_text.hpp"
#include "backends/sqlite/postings.hpp"
#include "model/json.hpp"
#include "ports/keys.hpp"

namespace starflow::sqlite {

void EncodedRow::encode(std::string& out, Table table, std::string_view record_id, const Document& record) {
  const Keys keys = keys_of(table, record);
  const bool is_posted = table == Table::documents;
  const std::string_view first_link = keys.links.empty() ? "" : keys.links.front();
  Head head{.key = id_key(table, record_id), .link_key = is_posted ? 0 : link_key(first_link), .at = keys.at};
  out.assign(sizeof head, '\0');
  const auto end_part = [&](Part part, bool is_text) {
    head.ends.at(part) = static_cast<std::uint32_t>(out.size());
    head.texts |= is_text ? 1U << part : 0;
  };
  const auto add_text = [&](Part part, std::string_view text) { end_part(part, append_packed(out, text)); };
  const auto parent_or = [&](std::string_view parent, std::string_view other) {
    return is_posted || parent.empty() ? other : parent_key(parent);
  };
  add_text(id, record_id);
  add_text(dataset, keys.dataset);
  add_text(dtype, keys.dtype);
  add_text(actor, parent_or(keys.parents[0], keys.actor));
  add_text(type, parent_or(keys.parents[1], keys.list.empty() ? keys.type : keys.list));
  add_text(trace, keys.trace);
  add_text(link, first_link);
  if (is_posted) {
    const auto numbers = postings_of(keys);
    out.append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof numbers.front());
  }
  end_part(postings, false);
  const bool has_counts = is_tallied(table) && !keys.trace.empty();
  if (has_counts) append_packed_body(out, object_at(record, "counts"));
  end_part(counts, !has_counts);

  const std::size_t start = out.size();
  if (has_packed_bodies(table)) {
    head.text_size = append_packed_body(out, record, {record_id, keys.trace, first_link});
  } else {
    append_json(out, record);
    head.text_size = out.size() - start;
    head.texts |= 1U << body;
  }
  head.body_hash = std::hash<std::string_view>{}(std::string_view(out).substr(start));
  std::memcpy(out.data(), &head, sizeof head);
}

EncodedRow::EncodedRow(std::string_view bytes) : bytes_(bytes) {
  std::memcpy(static_cast<void*>(&head), bytes.data(), sizeof head);
}

Bytes EncodedRow::operator[](Part part) const {
  const std::size_t start = part == id ? sizeof head : head.ends.at(part - 1);
  return {bytes_.substr(start, part == body ? std::string_view::npos : head.ends.at(part) - start),
          (head.texts >> part & 1U) != 0};
}

std::int64_t EncodedRow::posting(std::size_t place) const {
  std::int64_t number = 0;
  std::memcpy(&number, &(*this)[postings].bytes[place * sizeof number], sizeof number);
  return number;
}

}  // namespace starflow::sqlite
