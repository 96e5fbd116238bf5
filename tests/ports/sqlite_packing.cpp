#include <gtest/gtest.h>

#include <random>

#include "backends/sqlite/packed_body.hpp"
#include "backends/sqlite/packed_text.hpp"
#include "model/error.hpp"
#include "model/json.hpp"

namespace starflow::sqlite_packing {
namespace {

using namespace sqlite;
using namespace std::string_literals;

class Maker {
 public:
  std::string text() {
    static const std::vector<std::string> pieces = {"sha256:",
                                                    "relation:",
                                                    "relation",
                                                    "default",
                                                    "dtype",
                                                    "0123456789abcdef",
                                                    "abc",
                                                    "0",
                                                    "g",
                                                    "/",
                                                    "`",
                                                    "A",
                                                    "-",
                                                    " ",
                                                    "é",
                                                    "\xFF",
                                                    "\xFA",
                                                    "\0"s,
                                                    std::string(300, 'e')};
    std::string made;
    for (std::size_t left = below(6); left > 0; --left) made += pieces[below(pieces.size())];
    return made;
  }

  json::value value(int depth) {
    static const json::array plain{nullptr,   true,       false, 0,    7,   -1,    INT64_MIN,
                                   INT64_MAX, UINT64_MAX, 0.5,   -0.0, 1.0, 3e-322};
    const std::size_t kind = below(depth > 3 ? 2 : 4);
    if (kind == 0) return plain[below(plain.size())];
    if (kind == 1) return json::string(text());
    if (kind == 2) return object(depth + 1);
    json::array list;
    for (std::size_t left = below(5); left > 0; --left) list.push_back(value(depth + 1));
    return list;
  }

  Document object(int depth = 0) {
    Document made;
    for (std::size_t left = below(depth == 0 ? 30 : 5); left > 0; --left) made[text()] = value(depth);
    return made;
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }

 private:
  std::mt19937 random_{1};
};

// A change to these is a new stored format.
TEST(SqlitePacking, IsThatOfTheStoredFormat) {
  EXPECT_EQ(PackedText("node:0123456789abcdef0-x").bytes(),
            "node:\xFF\x08\x01\x23\x45\x67\x89\xAB\xCD\xEF"
            "0-x");
  EXPECT_EQ(PackedText("sha256:abc\xFF").bytes(),
            "\xFA"
            "abc\xFF\0\xFF"s);
  EXPECT_TRUE(Bytes(PackedText("example.org")).is_text);
  std::string body;
  append_packed_body(body, {{"_id", "a"}, {"line", 300}, {"x", json::array{300, "x", nullptr}}},
                     {"a", "", ""});
  EXPECT_EQ(body.substr(2), "\x07\x03\x21\x10\xA0\x03\xAC\x02\x09\x01x\x06\x03\x0A\x13\0"s);
}

// A stored id is found by its packed form, so no run may be packed in another way, or passed over.
TEST(SqlitePacking, PacksEachRunOfTenDigitsWhereverItLies) {
  for (std::size_t before = 0; before < 35; ++before) {
    for (std::size_t digits = 0; digits < 35; ++digits) {
      for (const std::string after : {"", ":", "-fade-"}) {
        const std::string start = "a-dead-beef-cafe:0f1e2d3c4:zzzzzzzzzz"s.substr(0, before) + "/";
        const std::string run = digits < 10
                                    ? std::string(digits, 'c')
                                    : "\xFF"s + static_cast<char>(digits / 2) +
                                          std::string(digits / 2, '\xCC') + std::string(digits % 2, 'c');
        ASSERT_EQ(PackedText(std::string(start).append(digits, 'c').append(after)).bytes(),
                  std::string(start).append(run).append(after));
      }
    }
  }
}

TEST(SqlitePacking, EverythingReadsBackAsItWas) {
  Maker maker;
  for (int round = 0; round < 2000; ++round) {
    const std::string id = maker.text();
    const PackedText packed(id);
    ASSERT_EQ(unpacked(packed.bytes()), id);
    const Document document = maker.object();
    std::string body;
    const std::size_t size = append_packed_body(body, document, {id, "", ""});
    ASSERT_EQ(to_json(unpack_body(body, {packed.bytes(), "", ""})), to_json(document));
    ASSERT_EQ(unpacked_size(body), size);
  }
}

TEST(SqlitePacking, ADamagedBodyIsAnError) {
  Maker maker;
  for (int round = 0; round < 2000; ++round) {
    std::string body;
    append_packed_body(body, maker.object());
    EXPECT_THROW(unpack_body(body.substr(0, maker.below(body.size()))), Malformed);
    body[maker.below(body.size())] = static_cast<char>(maker.below(256));
    try {
      unpack_body(body);
    } catch (const Malformed&) {
      continue;  // Other damage gives another document. Neither may crash.
    }
  }
}

}  // namespace
}  // namespace starflow::sqlite_packing
