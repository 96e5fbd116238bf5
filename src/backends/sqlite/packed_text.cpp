#include "backends/sqlite/packed_text.hpp"

#include <sqlite3.h>

#include <array>
#include <bit>
#include <cstring>

#include "model/error.hpp"
#include "model/hash.hpp"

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

bool is_mark(char byte) { return static_cast<unsigned char>(byte) >= kFirstMark; }
bool is_hex_digit(char byte) { return (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'f'); }

// Hashes are most of what a step writes, so they are read sixteen digits at a time.
static_assert(std::endian::native == std::endian::little);
using Digits = unsigned char __attribute__((vector_size(16)));
using DigitPairs = std::uint16_t __attribute__((vector_size(16)));
using PackedPairs = unsigned char __attribute__((vector_size(8)));

// Padded with zeros.
Digits digits_at(std::string_view text, std::size_t at) {
  Digits digits{};
  if (at + sizeof digits <= text.size()) return std::memcpy(&digits, &text[at], sizeof digits), digits;
  std::memcpy(&digits, &text[at], text.size() - at);
  return digits;
}

std::size_t leading_digits(std::string_view text) {
  std::size_t count = 0;
  while (count < text.size()) {
    const Digits digits = digits_at(text, count);
    for (const auto others :
         std::bit_cast<std::array<std::uint64_t, 2>>((digits - '0' > 9) & (digits - 'a' > 5))) {
      if (others != 0) return count + std::countr_zero(others) / 8;
      count += sizeof others;
    }
  }
  return count;
}

// It may write up to seven bytes past the end that it returns.
char* write_run(char* next, std::string_view run) {
  *next++ = static_cast<char>(kHexMark);
  *next++ = static_cast<char>(run.size() / 2);
  for (std::size_t at = 0; at < run.size(); at += sizeof(Digits)) {
    const auto pairs = std::bit_cast<DigitPairs>(digits_at(run, at));
    const DigitPairs values = (pairs & 0x0F0F) + 9 * ((pairs >> 6) & 0x0101);
    const auto bytes = __builtin_convertvector((values << 4) | (values >> 8), PackedPairs);
    std::memcpy(next + at / 2, &bytes, sizeof bytes);
  }
  return next + run.size() / 2;
}

// How many bytes at the start are certain to begin no run. Most text is passed ten bytes a look.
std::size_t leading_plain(std::string_view text) {
  for (std::size_t plain = 0; plain + kShortestRun <= text.size();) {
    std::size_t start = plain + kShortestRun;
    while (start > plain && is_hex_digit(text[start - 1])) --start;
    if (start == plain) return plain;
    plain = start;
  }
  return text.size();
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
  for (std::size_t start = 0; !text.empty() && start < kCommonStarts.size(); ++start) {
    if (text.front() != kCommonStarts[start].front() || !text.starts_with(kCommonStarts[start])) continue;
    *next++ = static_cast<char>(kFirstMark + start);
    text.remove_prefix(kCommonStarts[start].size());
    break;
  }
  while (!text.empty()) {
    std::size_t taken = text.size() < kShortestRun ? 0 : leading_digits(text.substr(0, kLongestRun));
    if (taken >= kShortestRun) {
      next = write_run(next, text.substr(0, taken -= taken % 2));
    } else {
      for (const char byte : text.substr(0, taken = leading_plain(text))) {
        if (is_mark(byte)) *next++ = static_cast<char>(kHexMark), *next++ = 0;
        *next++ = byte;
      }
    }
    text.remove_prefix(taken);
  }
  return next;
}

bool append_packed(std::string& out, std::string_view text) {
  if (text.empty()) return true;
  const std::size_t start = out.size();
  out.resize(start + most_packed_bytes(text.size()));
  out.resize(static_cast<std::size_t>(write_packed(out.data() + start, text) - out.data()));
  return std::string_view(out).substr(start) == text;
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
    count == 0 ? out.push_back(packed[1]) : append_hex(out, packed.substr(1, count));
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
