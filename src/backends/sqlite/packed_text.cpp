#include "backends/sqlite/packed_text.hpp"

#include <sqlite3.h>

#include <array>
#include <bit>
#include <cstring>

#include "model/error.hpp"

namespace starflow::sqlite {
namespace {

// UTF-8 has none of the bytes from kFirstMark on. The marks before kHexMark stand for these starts of a text.
constexpr std::array<std::string_view, 5> kCommonStarts = {"sha256:", "relation:", "relation", "default",
                                                           "starflow.steps."};
constexpr unsigned char kFirstMark = 0xFA;
// Then a count, and so many bytes. With a count of zero, one byte follows that stands for itself.
constexpr unsigned char kHexMark = 0xFF;
constexpr std::size_t kShortestRun = 10;
constexpr std::size_t kLongestRun = std::size_t{2} * 255;
constexpr std::string_view kHexDigits = "0123456789abcdef";

bool is_mark(char byte) { return static_cast<unsigned char>(byte) >= kFirstMark; }

// Hashes are most of what a step writes, so they are read eight digits at a time.
static_assert(std::endian::native == std::endian::little);
constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;

// Padded with zeros.
std::uint64_t word_at(std::string_view text, std::size_t at) {
  std::uint64_t word = 0;
  if (at + sizeof word <= text.size()) return std::memcpy(&word, text.data() + at, sizeof word), word;
  for (std::size_t i = text.size(); i > at; --i)
    word = (word << 8U) | static_cast<unsigned char>(text[i - 1]);
  return word;
}

std::size_t leading_digits(std::string_view text) {
  for (std::size_t count = 0;; count += sizeof(std::uint64_t)) {
    const std::uint64_t word = word_at(text, count);
    const auto at_least = [&](std::uint64_t least) {
      return (word & (kEachByte * 0x7F)) + kEachByte * (0x80 - least);
    };
    const std::uint64_t digits =
        ((at_least('0') & ~at_least('9' + 1)) | (at_least('a') & ~at_least('f' + 1))) & ~word;
    if (const std::uint64_t others = ~digits & (kEachByte * 0x80); others != 0)
      return count + std::countr_zero(others) / 8;
  }
}

// It may write up to three bytes past the end that it returns.
char* write_run(char* next, std::string_view digits) {
  *next++ = static_cast<char>(kHexMark);
  *next++ = static_cast<char>(digits.size() / 2);
  for (std::size_t at = 0; at < digits.size(); at += sizeof(std::uint64_t)) {
    const std::uint64_t word = word_at(digits, at);
    std::uint64_t bytes = (word & (kEachByte * 0xF)) + 9 * ((word >> 6U) & kEachByte);
    bytes = ((bytes << 4U) | (bytes >> 8U)) & 0x00FF'00FF'00FF'00FF;
    bytes = (bytes | (bytes >> 8U)) & 0x0000'FFFF'0000'FFFF;
    bytes |= bytes >> 16U;
    std::memcpy(next + at / 2, &bytes, 4);
  }
  return next + digits.size() / 2;
}

void append_digits(std::string& out, std::string_view bytes) {
  const std::size_t start = out.size();
  out.resize(start + 2 * bytes.size());
  char* next = out.data() + start;
  for (const unsigned char byte : bytes) *next++ = kHexDigits[byte >> 4U], *next++ = kHexDigits[byte & 0xFU];
}

std::string_view argument_of(sqlite3_value** arguments) {
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(*arguments));
  return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(*arguments))};
}

void give(sqlite3_context* call, Bytes result) {
  const auto& [bytes, is_text] = result;
  is_text ? sqlite3_result_text64(call, bytes.data(), bytes.size(), SQLITE_TRANSIENT, SQLITE_UTF8)
          : sqlite3_result_blob64(call, bytes.data(), bytes.size(), SQLITE_TRANSIENT);
}

void sql_packed(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
  give(call, PackedText(argument_of(arguments)));
}

void sql_unpacked(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
  try {
    give(call, {unpacked(argument_of(arguments)), true});
  } catch (const Malformed& error) {
    sqlite3_result_error(call, error.what(), -1);
  }
}

}  // namespace

char* write_packed(char* next, std::string_view text) {
  for (std::size_t start = 0; start < kCommonStarts.size(); ++start) {
    if (!text.starts_with(kCommonStarts[start])) continue;
    *next++ = static_cast<char>(kFirstMark + start);
    text.remove_prefix(kCommonStarts[start].size());
    break;
  }
  while (!text.empty()) {
    std::size_t taken = text.size() < kShortestRun ? 0 : leading_digits(text.substr(0, kLongestRun));
    if (taken >= kShortestRun) {
      next = write_run(next, text.substr(0, taken -= taken % 2));
    } else {
      for (const char byte : text.substr(0, taken = std::max<std::size_t>(taken, 1))) {
        if (is_mark(byte)) *next++ = static_cast<char>(kHexMark), *next++ = 0;
        *next++ = byte;
      }
    }
    text.remove_prefix(taken);
  }
  return next;
}

void PackedText::assign(std::string_view text) {
  bytes_.resize(std::max(bytes_.size(), most_packed_bytes(text.size())));
  size_ = static_cast<std::size_t>(write_packed(bytes_.data(), text) - bytes_.data());
  is_plain_ = bytes() == text;
}

void append_unpacked(std::string& out, std::string_view packed) {
  while (!packed.empty()) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if(packed, is_mark) - packed.begin());
    out.append(packed.substr(0, plain));
    if (plain == packed.size()) return;
    const auto mark = static_cast<unsigned char>(packed[plain]);
    packed.remove_prefix(plain + 1);
    if (mark != kHexMark) {
      out.append(kCommonStarts.at(mark - kFirstMark));
      continue;
    }
    const std::size_t count = packed.empty() ? 0 : static_cast<unsigned char>(packed.front());
    const std::size_t taken = 1 + std::max<std::size_t>(count, 1);
    if (packed.size() < taken) throw Malformed("a stored text is cut short");
    count == 0 ? out.push_back(packed[1]) : append_digits(out, packed.substr(1, count));
    packed.remove_prefix(taken);
  }
}

std::string unpacked(std::string_view packed) {
  thread_local std::string text;
  text.clear();
  append_unpacked(text, packed);
  return text;
}

void add_packing_functions(Connection& connection) {
  for (const auto& [name, function] :
       {std::pair("packed", &sql_packed), std::pair("unpacked", &sql_unpacked)}) {
    sqlite3_create_function(connection.handle(), name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
                            function, nullptr, nullptr);
  }
}

}  // namespace starflow::sqlite
