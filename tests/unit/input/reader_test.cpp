#include "formats/reader.hpp"

#include <gmock/gmock.h>

#include <random>

#include "model/error.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

ByteSource in_pieces(std::string_view bytes, std::size_t size) {
  return [source = read_from(bytes), size](std::span<char> into) {
    return source(into.first(std::min(size, into.size())));
  };
}

std::vector<InputItem> items_of(ByteSource source, SizeLimits limits = {}) {
  DocumentReader reader(std::move(source), limits);
  std::vector<InputItem> items;
  while (auto item = reader.next()) items.push_back(std::move(*item));
  return items;
}

// Each document's "n", and "!LINE" for each error.
std::string outline(ByteSource source, SizeLimits limits = {}) {
  std::string text;
  for (const auto& item : items_of(std::move(source), limits)) {
    EXPECT_EQ(item.document.has_value(), item.error.empty());
    if (!text.empty()) text += ' ';
    text += item.document ? std::to_string(integer_at(*item.document, "n")) : "!" + std::to_string(item.line);
  }
  return text;
}

// With ' for ", and in every style of line break.
void expect_outline(std::string input, std::string_view expected, SizeLimits limits = {}) {
  std::ranges::replace(input, '\'', '"');
  for (const std::string_view line_break : {"\n", "\r\n", "\r"}) {
    std::string bytes;
    for (const char& byte : input) bytes += byte == '\n' ? line_break : std::string_view(&byte, 1);
    EXPECT_EQ(outline(read_from(bytes), limits), expected) << input.substr(0, 300);
  }
}

std::string widen(std::string_view text, std::size_t before, std::size_t after) {
  std::string wide;
  for (const char byte : text) wide += std::string(before, '\0') + byte + std::string(after, '\0');
  return wide;
}

TEST(DocumentReader, EveryLayoutGivesTheSameDocuments) {
  for (std::string input :
       {"{'n':1}\n{'n':2}\n", "\n\n  {'n':1} \n\n{'n':2}", "{'n':1}{'n':2}", "[{'n':1},{'n':2}]",
        "\uFEFF{'n':1}\n\uFEFF{'n':2}\n", "\uFEFF[{'n':1}]\uFEFF[]\n[{'n':2}]", "[{'n':1},\n{'n':2}]",
        "[\n  {\n    'n': 1\n  },\n  {\n    'n': 2\n  }\n]\n", "{\n  'n': 1\n}\n{\n  'n': 2\n}",
        "{'a':\n{'n':9}\n,'n':1}\n{'s':'}\\'{\\\\','n':2}",
        "{\n'a': [\n{\n'n': 9\n}\n],\n'n': 1\n}\n{'n':2}"}) {
    expect_outline(input, "1 2");
    std::ranges::replace(input, '\'', '"');
    EXPECT_EQ(outline(in_pieces(input, 1)), "1 2") << input;
  }
  expect_outline("", "");
  expect_outline("\uFEFF \n[ ]\n", "");
}

TEST(DocumentReader, ALineCutAnywhereSparesTheOthers) {
  const std::string line = R"({"n": 9, "s": "a\"{", "list": [{"n": 8}, [1], {}], "data": {"n": 7}})";
  for (std::size_t length = 1; length < line.size(); ++length) {
    const std::string cut = line.substr(0, length);
    expect_outline(cut + "\n{'n':1}\n{'n':2}\n", "!1 1 2");
    expect_outline("{'n':1}\n" + cut + "\n{'n':2}", "1 !2 2");
    expect_outline(cut + "\n" + cut + "\n{'n':1}\n" + cut, "!1 !2 1 !4");
    expect_outline("[\n  {'n':1},\n  " + cut + "\n  {'n':2}\n]", "1 !3 2");
  }
}

TEST(DocumentReader, ABadLineIsOneItemWithItsBytes) {
  for (const std::string bad :
       {"oops", "42", "null", "\"text\"", "[1,2,3]", "[INFO] {\"n\":9}", "{\"n\":9} x", "{\"n\":9}}",
        "{\"s\":\"caf\xe9\"}", "{\"n\":1e999}", "}", "]", "{n:9}", "<p>"}) {
    expect_outline(bad + "\n{'n':1}\n" + bad + "\n{'n':2}", "!1 1 !3 2");
    EXPECT_EQ(items_of(read_from(bad + "\r\n{}")).at(0).bytes, bad);
  }
  EXPECT_THAT(items_of(read_from("42\n{}")).at(0).error, HasSubstr("not a number"));
  expect_outline("[{'n':1},{'n'\n{'n':2}\n{'n':3}", "1 !1 2 3");
}

TEST(DocumentReader, ABadElementSparesTheOthers) {
  for (const std::string bad :
       {"7", "'a,]'", "[{'n':9}]", "{'n':oops}", "{'n':9", "{'a':[1}", "{'a':{'n':9}", "x"}) {
    expect_outline("[{'n':1}," + bad + ",{'n':2}]", "1 !1 2");
    expect_outline("[\n" + bad + ",\n{'n':2}\n]", "!2 2");
  }
  expect_outline("[{'n':1} {'n':2}]", "1 !1 2");
  expect_outline("[{\n  'n': x,\n  'a': [\n    {'n':9}\n  ]\n}, {\n  'n': y\n}, {\n  'n': 2\n}]", "!1 !6 2");
}

TEST(DocumentReader, ATruncatedArrayKeepsWhatCameBefore) {
  for (const std::string end : {"", ",", ",{", ",{'n':2,'s':'a", ",{'a':[{'n':9},"}) {
    expect_outline("[{'n':1}" + end, "1 !1");
  }
  expect_outline("[\n  {'n':1},\n[\n  {'n':2}\n]", "1 !3 2");
}

TEST(DocumentReader, APrettyObjectThatLostAByteIsOneError) {
  const std::string pretty =
      "{\n  'a': 'x',\n  'list': [\n    {'n': 9},\n    {\n      'n': 8\n    }\n  ],\n  'data': {\n    'n': "
      "7\n  },\n  'z': 0\n}";
  for (std::size_t at = 0; at < pretty.size(); ++at) {
    if (!is_one_of(pretty[at], "{}[]',:")) continue;
    const std::string broken = std::string(pretty).erase(at, 1);
    expect_outline("{'n':1}\n" + broken + "\n{\n  'n': 2\n}\n", at == 0 ? "1 !3 2" : "1 !2 2");
    if (at == 0) continue;
    std::string element = "  ";
    for (const char byte : broken) element += byte == '\n' ? "\n  " : std::string(1, byte);
    expect_outline("[\n" + element + ",\n  {\n    'n': 2\n  }\n]", "!2 2");
  }
  expect_outline("{\n'a': x,\n'list': [\n{\n'n': 9\n},\n{'n': 8}\n]\n}\n{'n':1}", "!1 1");
}

TEST(DocumentReader, RefusesWhatPassesALimit) {
  const SizeLimits limits{.max_document_bytes = 100, .max_request_bytes = 1000, .max_nesting = 4};
  const auto sized = [](std::size_t size) { return "{\"s\":\"" + std::string(size - 8, 'x') + "\"}"; };
  const std::string deep = "{\"a\":[[[[1]]]]}";
  for (const std::string& bad :
       {sized(101), sized(200'000), deep, std::string(5000, '[') + std::string(5000, ']')}) {
    expect_outline(bad + "\n{'n':1}\n", "!1 1", limits);
    expect_outline("[{'n':1}," + bad + ",{'n':2}]", "1 !1 2", limits);
  }
  const auto items = items_of(read_from(sized(100) + "\n" + sized(1000) + sized(1001) + "\n" + deep), limits);
  ASSERT_EQ(items.size(), 4);
  EXPECT_TRUE(items[0].document);
  EXPECT_THAT(items[1].error, HasSubstr("max_document_bytes"));
  EXPECT_FALSE(items[1].cut);
  EXPECT_TRUE(items[2].cut);
  EXPECT_EQ(items[2].bytes.size(), 1000);
  EXPECT_THAT(items[3].error, HasSubstr("max_nesting"));
}

TEST(DocumentReader, InputOfAnotherKindGetsOneMessage) {
  const std::string lines = "{\"n\":1}\n{\"n\":2}\n";
  for (const std::string& input :
       {"\xff\xfe" + widen(lines, 0, 1), widen(lines, 0, 1), widen(lines, 1, 0), widen("[" + lines, 0, 3),
        widen(lines, 3, 0), "\x1f\x8b\x08\0\n{\xff"s, "PK\3\4\0\0"s, "\"id\",\"name\"\n1,a\n"s,
        "Dear reader,\n\nhello"s, "<html>\n<p>\n"s, "[section]\na = 1\n"s}) {
    DocumentReader reader(in_pieces(input, 1), {});
    EXPECT_THAT([&] { reader.next(); }, ThrowsMessage<Malformed>(HasSubstr("not UTF-8 JSON: line 1: ")))
        << input;
    EXPECT_FALSE(reader.next());
  }
}

TEST(DocumentReader, DeliversAnItemWithoutReadingPastIt) {
  for (const std::string_view sent :
       {"{\"n\":1}\n", "{\"n\":1}", "[{\"n\":1}", "{\n \"n\": 1\n}\n", "{bad}\n"}) {
    DocumentReader reader(
        [source = read_from(sent), sent](std::span<char> into) {
          const std::size_t count = source(into);
          EXPECT_GT(count, 0) << "would block after " << sent;
          return count;
        },
        {});
    EXPECT_TRUE(reader.next());
  }
}

TEST(DocumentReader, NoiseNeverLosesText) {
  std::mt19937 random(1);
  const std::string_view alphabet = "{}[]\"\\,: \n\r\nxx";
  for (int round = 0; round < 3000; ++round) {
    std::string input = "{}\n";
    for (int i = 0; i < 40; ++i) input += alphabet[random() % alphabet.size()];
    std::string kept;
    for (const auto& item : items_of(in_pieces(input, 1 + random() % 50))) kept += item.bytes;
    ASSERT_EQ(std::ranges::count(kept, 'x'), std::ranges::count(input, 'x')) << input;
  }
}

TEST(LineReader, LeavesOutSpacesAndCommentsAndSparesGoodLines) {
  const std::string input = "\uFEFF# caf\xe9\r\n  a.test\u00a0\r\n\r\nhttp://b.test/#top\t# note\rcaf\xe9\n" +
                            std::string(100'000, 'x') + "\n \u00a0#\nJo Doe";
  LineReader reader(read_from(input));
  std::vector<std::string> lines;
  while (auto line = reader.next()) {
    lines.push_back(std::to_string(line->line) + " " + (line->error.empty() ? line->bytes : line->error));
  }
  EXPECT_THAT(lines, testing::ElementsAre("2 a.test", "4 http://b.test/#top", "5 the line is not UTF-8 text",
                                          HasSubstr("6 the line is longer"), "8 Jo Doe"));
}

TEST(LineReader, RefusesWhatIsNotText) {
  for (const std::string& input :
       {widen("a.test\n", 0, 1), widen("\na.test", 0, 1), widen("a", 1, 0), "\x1f\x8b\x08"s}) {
    LineReader reader(read_from(input));
    EXPECT_THAT([&] { reader.next(); }, ThrowsMessage<Malformed>(HasSubstr("not UTF-8 text")));
    EXPECT_FALSE(reader.next());
  }
}

TEST(OpenInput, ReadsAFileOrNamesTheCause) {
  EXPECT_TRUE(items_of(open_input(STARFLOW_SOURCE_DIR "/CMakePresets.json")).at(0).document);
  EXPECT_THAT([] { open_input(STARFLOW_SOURCE_DIR "/absent"); },
              ThrowsMessage<UsageError>(HasSubstr("No such file")));
  EXPECT_THAT([] { open_input(STARFLOW_SOURCE_DIR); }, ThrowsMessage<UsageError>(HasSubstr("is a folder")));
}

}  // namespace
}  // namespace starflow
