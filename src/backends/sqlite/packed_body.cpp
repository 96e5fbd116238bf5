#include "backends/sqlite/packed_body.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "backends/sqlite/packed_text.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::sqlite {
namespace {

// A value is one of these, and what it says follows. Counts and numbers take seven bits a byte.
enum Tag : unsigned char {
  kNull,
  kFalse,
  kTrue,
  kInteger,
  kNegative,
  kDouble,
  kArray,
  kObject,
  kText,
  kPackedText,
  // As the last kInteger in this body.
  kSameInteger,
  // No JSON text starts with it. The size follows, and then an object.
  kBody = 15,
  // Plus the place of a packed text among the row's, and then among the first in this body.
  kRepeat = 16,
  // Plus the place of a word.
  kWord = 32,
};
constexpr std::size_t kMostRemembered = kWord - kRepeat;
// Ids are at most this long. Longer texts are prose, and are copied without a look.
constexpr std::size_t kLongestPacked = 512;

// Words may be added at the end, in a new format.
// clang-format off
constexpr auto kWords = std::to_array<std::string_view>({
    "", "_id", "dtype", "dataset", "default", "sources", "version", "0.8.0", "dateAdded", "dateUpdated",
    "extensions", "star_server", "trace_id", "root_id", "parent_id", "actor_path", "seed", "depth", "hop",
    "max_depth", "max_hops", "max_documents", "max_fanout", "input_hash", "output_hash", "scope", "branch",
    "relation", "source", "target", "predicate", "note", "derived-from", "extracted-from", "resolves-to",
    "related-to", "has-subdomain", "trace", "actor", "on", "input_rev", "input_life", "input_bytes",
    "repeatable", "delivers", "state", "at", "lineage", "counts", "list", "link", "anchor", "open", "done",
    "ran", "shared", "stopped", "failed", "cancelled", "handed_off", "following", "writes", "derived", "new",
    "changed", "unchanged", "entries", "reason", "emitted", "updated", "relations", "next", "owner", "runner",
    "presence", "turn", "life", "attempts", "due", "epoch", "document", "status", "input", "output", "fields",
    "id", "origin", "running", "complete", "budgets", "entries_at_end", "ended_at", "owners_below",
    "actors_below", "subject", "domain", "host", "url", "email", "message", "user", "network", "file",
    "record", "recordType", "resolvedAddresses", "ip", "hostname", "path", "query", "content", "name",
    "address", "options", "recurring", "delay", "platform", "tags", "data", "schema_version", "0.9.0",
    "date_added", "date_updated", "evidence", "url-extractor", "domain-enricher", "dns-resolver", "manual",
    "line"});
// clang-format on
static_assert(kWord + kWords.size() <= 256);

class WordTable {
 public:
  constexpr WordTable() {
    for (std::size_t place = 1; place < kWords.size(); ++place) {
      std::size_t slot = first_slot(kWords.at(place));
      while (tags_.at(slot) != 0) slot = (slot + 1) % tags_.size();
      tags_.at(slot) = static_cast<unsigned char>(kWord + place);
    }
  }

  /// Zero if it is no word.
  unsigned char tag_of(std::string_view text) const {
    if (text.empty()) return kWord;
    std::size_t slot = first_slot(text);
    while (tags_[slot] != 0 && kWords[tags_[slot] - kWord] != text) slot = (slot + 1) % tags_.size();
    return tags_[slot];
  }

 private:
  static constexpr std::size_t kSlots = 2048;
  static constexpr std::size_t first_slot(std::string_view text) {
    const auto byte = [&](std::size_t at) { return std::size_t{static_cast<unsigned char>(text[at])}; };
    return (text.size() * 131 + byte(0) * 37 + byte(text.size() / 2) * 11 + byte(text.size() - 1)) % kSlots;
  }

  std::array<unsigned char, kSlots> tags_{};
};
constexpr WordTable kWordTable;

constexpr std::size_t kLongestCount = 10;

char* write_count(char* next, std::uint64_t count) {
  for (; count >= 0x80; count >>= 7U) *next++ = static_cast<char>(count | 0x80U);
  *next++ = static_cast<char>(count);
  return next;
}

class BodyPacker {
 public:
  BodyPacker(std::string& out, const RowTexts& row) : out_(out), size_(out.size()), row_(row) {}

  std::size_t write_body(const Document& body) {
    // Most sizes take two bytes.
    put(kBody, 0x80);
    const std::size_t start = size_;
    text_size_ = 0;
    write(body);
    out_.resize(size_);
    std::array<char, kLongestCount> count{};
    out_.replace(start - 2, 2, count.data(), write_count(count.data(), text_size_) - count.data());
    return text_size_;
  }

 private:
  char* room_for(std::size_t bytes) {
    if (out_.size() - size_ < bytes) out_.resize(size_ + size_ / 4 + bytes + 512);
    return out_.data() + size_;
  }

  void put(unsigned tag) { *room_for(1) = static_cast<char>(tag), ++size_; }
  void put(Tag tag, std::uint64_t count) {
    char* next = room_for(1 + kLongestCount);
    *next = static_cast<char>(tag);
    size_ += write_count(next + 1, count) - next;
    text_size_ += 3;
  }
  void put(Tag tag, std::string_view bytes) {
    put(tag, bytes.size());
    size_ += bytes.copy(room_for(bytes.size()), bytes.size());
  }

  void put_integer(std::uint64_t whole) {
    std::exchange(last_integer_, whole) == whole ? put(kSameInteger) : put(kInteger, whole);
  }

  void write(const Document& object) {
    put(kObject, object.size());
    for (const auto& member : object) write(std::string_view(member.key())), write(member.value());
  }

  // Each reads back as it would from JSON text.
  void write(const json::value& value) {
    if (const auto* text = value.if_string()) return write(std::string_view(*text));
    if (const auto* object = value.if_object()) return write(*object);
    text_size_ += 3;
    if (const auto* whole = value.if_int64())
      return *whole < 0 ? put(kNegative, ~static_cast<std::uint64_t>(*whole)) : put_integer(*whole);
    if (const auto* large = value.if_uint64()) return put_integer(*large);
    if (const auto* list = value.if_array()) {
      put(kArray, list->size());
      for (const auto& each : *list) write(each);
    } else if (value.is_double() && std::isfinite(value.get_double())) {
      // Its low bytes are often zero.
      put(kDouble, __builtin_bswap64(std::bit_cast<std::uint64_t>(value.get_double())));
    } else {
      put(!value.is_bool() ? kNull : value.get_bool() ? kTrue : kFalse);
    }
  }

  void write(std::string_view text) {
    text_size_ += text.size();
    if (const unsigned char word = kWordTable.tag_of(text); word != 0) return text_size_ += 3, put(word);
    for (std::size_t place = 0; place < remembered_; ++place) {
      if (text == texts_[place]) return text_size_ += 3, put(kRepeat + place);
    }
    if (text.size() > kLongestPacked || text.find(' ') != std::string_view::npos) return put(kText, text);
    std::array<char, most_packed_bytes(kLongestPacked)> buffer;
    put(kPackedText, std::string_view(buffer.data(), write_packed(buffer.data(), text)));
    if (remembered_ < kMostRemembered) texts_[remembered_++] = text;
  }

  std::string& out_;
  /// Of `out_`, which has room past it.
  std::size_t size_;
  const RowTexts& row_;
  std::array<std::string_view, kMostRemembered> texts_{row_[0], row_[1], row_[2]};
  std::size_t remembered_ = row_.size();
  std::uint64_t last_integer_ = 0;
  std::size_t text_size_ = 0;
};

class BodyUnpacker {
 public:
  BodyUnpacker(std::string_view stored, const RowTexts& row) : rest_(stored), remembered_(row.size()) {
    std::ranges::copy(row, texts_.begin());
  }

  std::uint64_t read_size() { return take(1), read_count(); }

  Document read_body() {
    read_size();
    if (read_tag() != kObject) fail();
    Document body = read_object(0);
    if (!rest_.empty()) fail();
    return body;
  }

 private:
  [[noreturn]] static void fail() { throw Malformed("its bytes are no packed body"); }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) fail();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  unsigned char read_tag() { return static_cast<unsigned char>(take(1).front()); }

  std::uint64_t read_count() {
    std::uint64_t count = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = read_tag();
      count |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return count;
    }
    fail();
  }

  std::size_t read_length(std::size_t depth) {
    const std::uint64_t length = read_count();
    if (length > rest_.size() || depth > kOwnNesting) fail();
    return length;
  }

  // Valid while `scratch` is left alone.
  std::string_view read_text(unsigned char tag, std::string& scratch) {
    if (tag >= kWord) return std::size_t{tag} - kWord < kWords.size() ? kWords[tag - kWord] : (fail(), "");
    if (tag == kText) return take(read_count());
    const bool is_repeat = tag >= kRepeat && std::size_t{tag} - kRepeat < remembered_;
    if (!is_repeat && tag != kPackedText) fail();
    const std::string_view packed = is_repeat ? texts_[tag - kRepeat] : take(read_count());
    if (!is_repeat && remembered_ < kMostRemembered) texts_[remembered_++] = packed;
    scratch.clear();
    append_unpacked(scratch, packed);
    return scratch;
  }

  Document read_object(std::size_t depth) {
    std::size_t left = read_length(depth);
    // With room for the "_rev" that a document is given.
    Document object(left + (depth == 0 ? 1 : 0));
    for (std::string scratch; left > 0; --left) {
      const std::string_view key = read_text(read_tag(), scratch);
      object.emplace(key, read_value(depth + 1));
    }
    return object;
  }

  json::value read_value(std::size_t depth) {
    switch (const unsigned char tag = read_tag()) {
      case kNull:
        return nullptr;
      case kFalse:
      case kTrue:
        return tag == kTrue;
      case kInteger:
        last_integer_ = read_count();
        [[fallthrough]];
      case kSameInteger:
        return last_integer_ > INT64_MAX ? json::value(last_integer_)
                                         : json::value(static_cast<std::int64_t>(last_integer_));
      case kNegative:
        return static_cast<std::int64_t>(~read_count());
      case kDouble:
        return std::bit_cast<double>(__builtin_bswap64(read_count()));
      case kArray: {
        json::array list;
        std::size_t left = read_length(depth);
        for (list.reserve(left); left > 0; --left) list.push_back(read_value(depth + 1));
        return list;
      }
      case kObject:
        return read_object(depth);
      default:
        thread_local std::string scratch;
        return json::string_view(read_text(tag, scratch));
    }
  }

  std::string_view rest_;
  std::array<std::string_view, kMostRemembered> texts_;
  std::size_t remembered_;
  std::uint64_t last_integer_ = 0;
};

bool is_packed(std::string_view stored) { return stored.starts_with(static_cast<char>(kBody)); }

}  // namespace

bool has_packed_bodies(Table table) {
  return table == Table::documents || table == Table::steps || table == Table::claims ||
         table == Table::visits || table == Table::origins || table == Table::traces;
}

std::size_t append_packed_body(std::string& out, const Document& body, const RowTexts& row) {
  return BodyPacker(out, row).write_body(body);
}

Document unpack_body(std::string_view stored, const RowTexts& row) {
  return is_packed(stored) ? BodyUnpacker(stored, row).read_body() : parse_object(stored);
}

std::size_t unpacked_size(std::string_view stored) {
  return is_packed(stored) ? BodyUnpacker(stored, {}).read_size() : stored.size();
}

Record read_record(const Statement& row, std::size_t& bytes) {
  const RowTexts texts{row.text(0), row.text(1), row.text(2)};
  const std::string_view body = row.text(4);
  Record record;
  try {
    record.id = unpacked(texts[0]);
    record.rev = unpacked(row.text(3));
    record.body = unpack_body(body, texts);
    bytes += unpacked_size(body);
    return record;
  } catch (const Invalid& error) {
    // No fault of the caller's input, so it must not pass for one.
    throw std::runtime_error("the stored record \"" + printable(record.id) +
                             "\" is damaged: " + error.what());
  }
}

}  // namespace starflow::sqlite
