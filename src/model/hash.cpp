#include "model/hash.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <array>
#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/string_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <utility>

namespace starflow {
namespace {

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* writable_bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::array<unsigned char, 32> sha256(std::string_view bytes) {
  // Looking the algorithm up, or making a context, costs more than hashing a small document.
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  thread_local const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                                     EVP_MD_CTX_free);
  std::array<unsigned char, 32> digest{};
  if (EVP_DigestInit_ex(context.get(), algorithm, nullptr) != 1 ||
      EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) != 1 ||
      EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL cannot compute SHA-256");
  }
  return digest;
}

std::string hex_digits(const std::array<unsigned char, 32>& digest, std::size_t digits) {
  std::string hex;
  append_hex(hex, {reinterpret_cast<const char*>(digest.data()), std::min((digits + 1) / 2, digest.size())});
  if (hex.size() > digits) hex.pop_back();
  return hex;
}

constexpr auto kHexPairs = [] {
  std::array<std::array<char, 2>, 256> pairs{};
  for (std::size_t byte = 0; byte < pairs.size(); ++byte)
    pairs.at(byte) = {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return pairs;
}();

}  // namespace

void append_hex(std::string& out, std::string_view bytes) {
  const std::size_t start = out.size();
  out.resize(start + 2 * bytes.size());
  char* next = out.data() + start;
  for (const unsigned char byte : bytes) std::memcpy(std::exchange(next, next + 2), &kHexPairs[byte], 2);
}

std::uint64_t sha256_number(std::string_view bytes) {
  const auto digest = sha256(bytes);
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < sizeof number; ++i) number = (number << 8U) | digest[i];
  return number;
}

std::string sha256_hex(std::string_view bytes) { return hex_digits(sha256(bytes), 64); }

std::string sha256_hex_of_pieces(const std::function<std::string_view()>& next) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  bool works = EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) == 1;
  for (std::string_view piece; works && !(piece = next()).empty();)
    works = EVP_DigestUpdate(context.get(), piece.data(), piece.size()) == 1;
  std::array<unsigned char, 32> digest{};
  if (!works || EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) != 1)
    throw std::runtime_error("OpenSSL cannot compute SHA-256");
  return hex_digits(digest, 64);
}

std::string hash_parts(std::initializer_list<std::string_view> parts, std::size_t digits) {
  std::string joined;
  joined.reserve(256);
  for (const std::string_view part : parts) {
    if (!joined.empty()) joined += '|';
    joined.append(std::to_string(part.size())).append(1, ':').append(part);
  }
  return hex_digits(sha256(joined), digits);
}

bool same_secret(std::string_view left, std::string_view right) {
  const std::string left_hash = sha256_hex(left);
  return CRYPTO_memcmp(left_hash.data(), sha256_hex(right).data(), left_hash.size()) == 0;
}

std::string uuid_for(std::string_view name_space, std::string_view name) {
  const boost::uuids::name_generator_sha1 generator(
      boost::uuids::string_generator()(name_space.begin(), name_space.end()));
  return boost::uuids::to_string(generator(name.data(), name.size()));
}

std::string new_ulid(Millis now) {
  constexpr std::string_view kAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
  constexpr int kTimeDigits = 10;
  std::array<unsigned char, 16> random{};
  if (RAND_bytes(random.data(), random.size()) != 1) throw std::runtime_error("OpenSSL has no random bytes");
  std::string ulid;
  for (int digit = kTimeDigits - 1; digit >= 0; --digit) {
    ulid += kAlphabet[(static_cast<std::uint64_t>(now) >> (5 * digit)) & 31U];
  }
  for (const unsigned char byte : random) ulid += kAlphabet[byte & 31U];
  return ulid;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(writable_bytes(text), bytes_of(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3 + 3, '\0');
  const int size = EVP_DecodeBlock(writable_bytes(bytes), bytes_of(text), static_cast<int>(text.size()));
  const int padding = static_cast<int>(text.ends_with("=")) + static_cast<int>(text.ends_with("=="));
  if (size < padding) return std::nullopt;
  bytes.resize(size - padding);
  return bytes;
}

}  // namespace starflow
