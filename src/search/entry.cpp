#include "search/entry.hpp"

#include <boost/algorithm/hex.hpp>
#include <charconv>
#include <cmath>

#include "model/annotation.hpp"
#include "model/envelope.hpp"
#include "model/hash.hpp"
#include "model/indicator_search.hpp"
#include "model/json.hpp"
#include "model/lineage.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"
#include "search/words.hpp"

namespace starflow::search {
namespace {

using Reach = Terms::Reach;

// Each token of a field repeats its name.
constexpr std::size_t kLongestFieldName = 32;
constexpr std::size_t kLongestPath = 1000;
constexpr std::size_t kLongestLoneValue = 2048;

void add_whole(Terms& terms, std::string_view field, std::string_view value) {
  terms.begin(field, Reach::in_field);
  terms.add_apart(whole_token(value));
}

class EntryReader {
 public:
  explicit EntryReader(Entry& entry) : entry_(entry), terms_(entry.terms) {}

  void read(const Document& document) {
    read_envelope(document);
    const Annotation annotation = Annotation::of(document);
    for (const std::string& tag : annotation.tags) add_whole(terms_, fields::kTag, tag);
    read_text("note", annotation.note, Reach::anywhere);
    for (const auto& member : document) {
      const std::string_view key = member.key();
      const bool is_envelope = key.starts_with('_') || key == "dtype" || key == "dataset" || key == "sources";
      if (key == "data" && member.value().is_object()) {
        for (const auto& inner : member.value().get_object())
          read_member(document, inner.key(), inner.value());
      } else if (key == "extensions" && member.value().is_object()) {
        for (const auto& inner : member.value().get_object()) {
          if (inner.key() != kLineageKey && inner.key() != kAnnotationKey)
            read_value("extensions." + std::string(inner.key()), inner.value(), Reach::anywhere);
        }
      } else if (!is_envelope) {
        read_member(document, key, member.value());
      }
    }
  }

 private:
  void add_exact(std::string_view field, std::string_view term) {
    terms_.begin(field, Reach::exactly);
    terms_.add_apart(term);
  }

  void read_envelope(const Document& document) {
    add_whole(terms_, fields::kDtype, dtype_of(document));
    add_whole(terms_, fields::kDataset, dataset_of(document));
    add_exact(fields::kExactDtype, exact_term(dtype_of(document)));
    add_exact(fields::kExactDataset, exact_term(dataset_of(document)));
    for (const auto& source : array_at(document, "sources"))
      add_whole(terms_, fields::kSource, source_name(source));
    if (const auto& path = array_at(lineage_in(document), "actor_path");
        path.size() > 1 && path.back().is_string())
      add_whole(terms_, fields::kActor, path.back().get_string());
    if (const auto name = text(document, "name"); !name.empty())
      add_exact(fields::kWholeName, whole_token(name));
    if (is_camel_case(document) && !document.contains("content") && document.contains("message"))
      read_value("content", document.at("message"), Reach::in_field);
    if (is_relation(document)) {
      add_whole(terms_, fields::kSource, source_of(document));
      for (const std::string_view target : targets_of(document)) add_whole(terms_, "target", target);
    }
    for (const Indicator& own : indicators_of(document)) {
      add_exact(fields::kOwnValue, exact_term(own.key));
      // So "domain:example.org" finds it, whatever its generation calls that field.
      terms_.begin(own.dtype(), Reach::anywhere);
      add_indicator(own.dtype(), own);
    }
  }

  void read_member(const Document& document, std::string_view key, const json::value& value) {
    if (is_relation(document) && is_word_in(key, " source target subject object destination ")) return;
    const std::string name = field_name(key);
    if ((name == fields::kSource || name == fields::kActor || name == fields::kTag) && value.is_string())
      add_whole(terms_, name, value.get_string());
    for (const auto& tag : name == "tags" && value.is_array() ? value.get_array() : json::array()) {
      if (tag.is_string()) add_whole(terms_, fields::kTag, tag.get_string());
    }
    if (const auto asn =
            name == "asn" ? parse_asn("AS" + std::string(trimmed(to_json(value), "\""))) : std::nullopt) {
      terms_.begin(name, Reach::anywhere);
      terms_.add_apart(whole_token(*asn));
    }
    // StarIntel's own search has a host's ports under this name.
    for (const auto& port : name == "ports" && value.is_array() ? value.get_array() : json::array()) {
      if (port.is_object() && port.get_object().contains("port"))
        read_value("port", port.at("port"), Reach::in_field);
    }
    // Nearly every document would match these as words.
    const bool is_bookkeeping = is_own_date(document, key) || key == "version" || key == "schema_version" ||
                                key == "schemaVersion" || (key == "id" && is_camel_case(document));
    if (key == "predicate" && is_relation(document))
      return read_text(name, predicate_of(document), Reach::anywhere);
    read_value((is_reserved(name) ? "data." : "") + std::string(key), value,
               is_bookkeeping ? Reach::exactly : Reach::anywhere);
  }

  void read_value(const std::string& path, const json::value& value, Reach reach) {
    read_value(path, field_name(path), value, reach);
  }

  void read_value(const std::string& path, const std::string& name, const json::value& value, Reach reach) {
    if (const auto* members = value.if_object()) {
      if (!members->empty()) terms_.begin(name, reach);
      for (const auto& member : *members)
        read_value(path.substr(0, kLongestPath) + '.' + std::string(member.key()), member.value(), reach);
    } else if (const auto* list = value.if_array()) {
      for (const auto* each = list->begin(); each != list->end(); ++each) {
        if (each == list->begin() || *each != each[-1]) read_value(path, name, *each, reach);
      }
    } else if (value.is_string()) {
      read_text(name, value.get_string(), reach);
    } else if (!value.is_null()) {
      std::string written;
      append_canonical_json(written, value);
      terms_.begin(name, value.is_bool() ? Reach::exactly : reach);
      terms_.add_apart(written);
      if (auto number = number_in(written)) add_value(name, std::move(*number));
    }
  }

  void read_text(const std::string& name, std::string_view written, Reach reach) {
    if (written.empty()) return;
    terms_.begin(name, reach);
    auto number = number_in(written);
    if (number) add_value(name, *number);
    if (number && is_date(written) && reach == Reach::exactly) return;
    const std::string plain = folded(written);
    const auto [words, runs] = words_in(plain);
    apart_.clear();
    if (words.size() > 1 && !number && reach != Reach::exactly) add_indicators_in(name, written);
    for (const std::string_view run : runs) add_apart(run);
    if (number && !is_date(written)) add_apart(number_term(*number));
    if (number) return add_apart(whole_token(plain));
    for (const std::string_view word : words) terms_.add_word(word);
  }

  void add_indicators_in(const std::string& name, std::string_view written) {
    const bool is_lone = written.size() <= kLongestLoneValue && written.find(' ') == std::string_view::npos;
    if (const auto whole = is_lone ? parse_indicator(written) : std::nullopt)
      return add_indicator(name, *whole);
    find_indicators(written,
                    {[&](const Indicator& found, std::size_t /*line*/) { add_indicator(name, found); }});
  }

  void add_indicator(std::string_view name, const Indicator& indicator) {
    add_apart(whole_token(indicator.key));
    if (const auto host = indicator.host()) add_apart(host->name);
    const bool has_range = indicator.type == IndicatorType::host || indicator.type == IndicatorType::network;
    // A block is found in a larger one by its first address.
    if (const auto range = has_range ? AddressRange::parse(indicator.key) : std::nullopt)
      add_value(name, address_value(range->is_ipv6, range->first));
  }

  void add_value(std::string_view name, sqlite::Value value) {
    if (entry_.values.size() < kMostTerms) entry_.values.emplace_back(field_number(name), std::move(value));
  }

  // An indicator, its host and its run are often the same.
  void add_apart(std::string_view term) {
    if (std::exchange(apart_, term) != term) terms_.add_apart(term);
  }

  Entry& entry_;
  Terms& terms_;
  std::string apart_;
};

}  // namespace

bool is_matched_whole(std::string_view field) {
  return field == fields::kDtype || field == fields::kDataset || field == fields::kSource ||
         field == fields::kActor || field == fields::kTag || field == fields::kWholeName;
}

bool is_reserved(std::string_view field) {
  return is_matched_whole(field) || field == fields::kFirstSeen || field == fields::kLastSeen ||
         field == "sources";
}

std::string field_name(std::string_view written) {
  std::string name = whole_token(written);
  std::ranges::replace(name, '=', '\x7F');
  // The generations spell one field "date_added" and "dateAdded".
  if (!name.empty()) name.erase(std::remove(name.begin() + 1, name.end(), '_'), name.end());
  if (name.size() > kLongestFieldName) name = hash_parts({name}, 16);
  return name.empty() ? "\x7F" : name;
}

std::string exact_term(std::string_view text) {
  return is_name(text) ? std::string(text) : '#' + hash_parts({text}, 20);
}

bool is_date(std::string_view number) {
  return number.size() >= 8 && number[4] == '-' && is_digit(number[3]);
}

std::optional<sqlite::Value> number_in(std::string_view text) {
  constexpr std::size_t kLongestNumber = 40;
  if (text.empty() || text.size() > kLongestNumber || !(is_digit(text.front()) || text.front() == '-'))
    return std::nullopt;
  const auto reads_as = [&](auto& number) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end();
  };
  if (std::int64_t whole = 0; reads_as(whole)) return sqlite::Value{whole};
  if (double real = 0; reads_as(real) && std::isfinite(real)) return sqlite::Value{real};
  if (!is_date(text)) return std::nullopt;
  // A time with no zone is taken as UTC.
  auto time = parse_time(text);
  for (const char* rest : {"Z", ":00Z"}) {
    if (!time) time = parse_time(std::string(text) + rest);
  }
  return time ? std::optional(sqlite::Value{*time / 1000}) : std::nullopt;
}

std::string number_term(const sqlite::Value& number) {
  std::string term;
  std::visit([&](const auto& held) { append_canonical_json(term, json::value(held)); }, number.held);
  return term;
}

sqlite::Value address_value(bool is_ipv6, const AddressRange::Address& address) {
  return {(is_ipv6 ? "6" : "4") +
          boost::algorithm::hex(std::string(address.begin() + (is_ipv6 ? 0 : 12), address.end()))};
}

std::int64_t field_number(std::string_view field) {
  // FNV-1a, cut to what SQLite stores in six bytes.
  std::uint64_t hash = 0xcbf29ce484222325ULL;
  for (const unsigned char byte : field) hash = (hash ^ byte) * 0x100000001b3ULL;
  return static_cast<std::int64_t>((hash ^ (hash >> 47U)) & ((std::uint64_t{1} << 47U) - 1));
}

Entry::Entry(const Document& document) { EntryReader(*this).read(document); }

Terms terms_of_sightings(const Document& later) {
  Terms terms;
  for (const auto& seen : object_at(later, "by")) {
    add_whole(terms, fields::kSource, seen.key());
    if (flag_at(seen.value().as_object(), "actor")) add_whole(terms, fields::kActor, seen.key());
  }
  return terms;
}

}  // namespace starflow::search
