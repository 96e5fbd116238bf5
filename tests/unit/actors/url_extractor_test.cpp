#include "unit/actors/support.hpp"

namespace starflow {
namespace {

using Urls = std::vector<std::string>;

test::Result extract(std::string_view content) {
  return test::run(builtin("url-extractor"), {{"dtype", "message"}, {"content", content}});
}

Urls urls_of(const test::Result& result) {
  EXPECT_FALSE(result.failure);
  Urls urls;
  for (const auto& output : result.emitted) urls.emplace_back(text(output.document, "url"));
  return urls;
}

void expect_urls(std::string_view content, const Urls& urls) {
  EXPECT_EQ(urls_of(extract(content)), urls) << content;
}

TEST(UrlExtractor, PassesTheCaseFile) {
  for (const auto& sample : read_cases("urls.jsonl")) {
    Urls urls;
    for (const auto& url : array_at(sample, "urls")) urls.emplace_back(url.as_string());
    expect_urls(string_at(sample, "content"), urls);
  }
}

TEST(UrlExtractor, EmitsEachUrlOnceFromContentAndBioOfEitherGeneration) {
  const auto result = test::run(builtin("url-extractor"), parse_object(R"({"dtype": "message", "data":
      {"content": "https://a.test/x?q=1#top", "bio": "HTTPS://A.test:443/x?q=1#top http://b.test"}})"));
  ASSERT_EQ(urls_of(result), (Urls{"https://a.test/x?q=1#top", "http://b.test/"}));
  EXPECT_EQ(to_json(result.emitted[0].document),
            R"({"dtype":"url","url":"https://a.test/x?q=1#top","path":"/x","query":"q=1"})");
  EXPECT_EQ(result.emitted[0].key, "https://a.test/x?q=1#top");
  EXPECT_EQ(result.emitted[0].predicate, "extracted-from");
}

TEST(UrlExtractor, ReadsATargetOrTheDocumentThatItNames) {
  const auto actor = builtin("url-extractor");
  EXPECT_EQ(urls_of(test::run(actor, {{"dtype", "target"}, {"target", "see http://a.test"}})),
            Urls{"http://a.test/"});
  const test::Given given{.stored = {Document{{"_id", "m1"}, {"content", 7}, {"bio", "http://b.test"}}}};
  EXPECT_EQ(urls_of(test::run(actor, {{"dtype", "target"}, {"target", "m1"}}, given)),
            Urls{"http://b.test/"});
}

TEST(UrlExtractor, LeavesOutWhatSurroundsALink) {
  // clang-format off
  const std::vector<std::string> surroundings = {
      "@.", "@?!", "@.\u200b", "_@_\u200b\u200b", "@...", "@…more", "@—and", "(@),", "(see @.)", "{@}",
      "[@]", "@(see below)", "\"@.\"", "'@'", "['@','b']", "“@”", "‘@’", "„@“", "«@»", "« @ »", "¿@?",
      "见@。然后", "@。OK", "（@）", "「@」を", "【@】", "@，好", "@、", "@！", "请看@然后", "詳細は@を見て", "@، ثم", "@؟",
      "@۔", "@।", "@։", "@።", "@👍", "@\u00a0a", "@\u202fa", "\u200b@\u200ba", "@\u200f", "@\ufeff",
      "@\u3000a", "@\ta", "@\\nnext", "`@`", "```@```", "*@*", "**@**s", "_@_", "__@__.", "_see @_",
      "~~@~~", "||@||", "|@|b|", "[a](@)", "[a](@ \"title\")", "[@](@)", "![a](<@>)",
      "<a href=\"@\">b</a>", "<a href='@'>@</a>", "<a href=@>", "@<br>", "&lt;@&gt;", "&quot;@&quot;",
      "&#39;@&#39;", "@&nbsp;a", "@&#8221;", "[url]@[/url]", "[URL=@]a[/URL]", "[url=\"@\"]a[/url]",
      "<@|label>", "<@>",
  };
  // clang-format on
  for (const auto& around : surroundings) {
    for (const auto& [link, clean] : {std::pair{"https://a.test", "https://a.test/"},
                                      {"https://a.test/x", "https://a.test/x"},
                                      {"hxxps://a[.]test:81/x_(y)?q=1#z", "https://a.test:81/x_(y)?q=1#z"}}) {
      std::string content;
      for (const char character : around) content += character == '@' ? link : std::string(1, character);
      expect_urls(content, {clean});
    }
  }
}

TEST(UrlExtractor, KeepsWhatBelongsToALink) {
  for (const std::string url :
       {"https://a.test/O'Brien", "https://a.test/@1.5,2.5,3z", "https://a.test/?a[]=1&b[c]=(2)",
        "https://a.test/v_", "https://a.test/v-", "https://a.test/?t=YQ==", "https://a.test/a...b",
        "https://a.test/~me/*/x", "https://a.test/#!/x", "https://a.test/?a=1&copy=2&lt=3",
        "https://a.test/r?u=https://b.test/x?y=1&z=2", "sftp://a.test/x",
        "https://a.test/r?u=https%3A%2F%2Fb.test", "https://a.test/web/2020/http://b.test/"}) {
    expect_urls("see " + url + ", then", {url});
  }
  expect_urls("<a href=\"https://a.test/Inc.\"> [a](https://a.test/Go!) <https://a.test/?a=1&amp;b=2.|c>",
              {"https://a.test/Inc.", "https://a.test/Go!", "https://a.test/?a=1&b=2."});
  expect_urls("https://a.test/?f=a|b", {"https://a.test/?f=a%7Cb"});
}

TEST(UrlExtractor, ReadsOtherScripts) {
  expect_urls("https://a.test/東京。", {"https://a.test/%E6%9D%B1%E4%BA%AC"});
  expect_urls("https://a.test/2020年", {"https://a.test/2020%E5%B9%B4"});
  expect_urls("«https://a.test/я–é»", {"https://a.test/%D1%8F%E2%80%93%C3%A9"});
  expect_urls("https://a.test/ی\u200cه،", {"https://a.test/%DB%8C%E2%80%8C%D9%87"});
  expect_urls("<a href='https://a.test/（a）'>", {"https://a.test/%EF%BC%88a%EF%BC%89"});
  expect_urls("https://例え。テスト。次", {"https://xn--r8jz45g.xn--zckzah/"});
  expect_urls("https://www。a。test/x https://192。0。2。7/", {"https://www.a.test/x", "https://192.0.2.7/"});
  expect_urls("https://a.testを見て", {"https://a.test/"});
  expect_urls("https://exa\u200bmple.test\u200b/x", {"https://example.test/x"});
}

TEST(UrlExtractor, UndoesEscapesAndDefanging) {
  for (const auto* content : {"hXXp[:]//a{.}test/x_y[.]z?a&b", "http://a [dot] test[/]x_y.z?a&amp;b",
                              R"(http:\/\/a\.test\/x\_y.z?a&b)", "http:&#x2F;&#x2F;a.test/x_y.z?a&#038;b",
                              "http://b.test:pw@a.test/x_y.z?a&b"}) {
    expect_urls(content, {"http://a.test/x_y.z?a&b"});
  }
}

TEST(UrlExtractor, SeparatesNeighbours) {
  for (const std::string between : {",", ";", "|", "，", "。", "\n", "", ")(", "','"}) {
    expect_urls("http://a.test" + between + "http://b.test/x" + between + "http://c.test/?q=1" + between +
                    "http://d.test",
                {"http://a.test/", "http://b.test/x", "http://c.test/?q=1", "http://d.test/"});
  }
  expect_urls("http://http://a.test,me@b.test", {"http://a.test/"});
  expect_urls("http://... http://*.a.test http://a.test:99999/ http://192.0.2.256/ me@a.test", {});
}

TEST(UrlExtractor, ReportsAHugeLinkAndKeepsItsNeighbour) {
  const auto result = extract("http://a.test/" + std::string(70000, 'x') + " http://b.test");
  EXPECT_EQ(urls_of(result), Urls{"http://b.test/"});
  ASSERT_EQ(result.events.size(), 1U);
  EXPECT_EQ(result.events[0].type, "url-too-long");
}

TEST(UrlExtractor, FindsTheLinkAfterALongHostileRun) {
  for (const auto* piece : {"http://", "(http://a/)", "http://a/(", "=http://a/?", "_http://a/_ ", "(", "[.",
                            "&#", "a@", "a。"}) {
    std::string content = "http://";
    while (content.size() < 100000) content += piece;
    EXPECT_THAT(urls_of(extract(content + " http://b.test")), ::testing::Contains("http://b.test/")) << piece;
  }
}

TEST(UrlExtractor, GivesUpWhenAskedToStop) {
  const auto result =
      test::run(builtin("url-extractor"), {{"dtype", "message"}, {"content", "http://a.test"}},
                {.stop_requested = true});
  EXPECT_TRUE(result.failure && result.failure->retry());
}

}  // namespace
}  // namespace starflow
