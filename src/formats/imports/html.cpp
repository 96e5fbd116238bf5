#include <libxml/HTMLparser.h>
#include <libxml/uri.h>

#include <algorithm>
#include <ctime>
#include <deque>
#include <memory>

#include "formats/imports/readers.hpp"
#include "model/links.hpp"
#include "model/plain_text.hpp"
#include "model/text.hpp"
#include "model/utf8.hpp"

namespace starflow {
namespace {

/// These do not part words, so "exa<b>mple</b>.org" reads as it is shown.
constexpr std::string_view kInlineElements =
    " abbr b bdi bdo big cite code del em font i ins kbd mark nobr s samp small span strike strong tt u var "
    "wbr ";
// The parser is quadratic in the depth of elements, and in the attributes of one.
constexpr std::time_t kMostParseSeconds = 20;

std::string_view view_of(const xmlChar* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}
const xmlChar* xml_text(const std::string& text) { return reinterpret_cast<const xmlChar*>(text.c_str()); }

std::string_view attribute(const xmlChar** attributes, std::string_view name) {
  for (; attributes != nullptr && *attributes != nullptr; attributes += 2) {
    if (view_of(attributes[0]) == name) return view_of(attributes[1]);
  }
  return {};
}

std::string_view link_of(std::string_view element, const xmlChar** attributes) {
  if (const auto link = attribute(attributes, element == "a" ? "xlink:href" : "formaction"); !link.empty())
    return link;
  if (is_word_in(element, " a area base ")) return attribute(attributes, "href");
  if (is_word_in(element, " frame iframe ")) return attribute(attributes, "src");
  if (element == "form") return attribute(attributes, "action");
  if (element != "meta" || ascii_lower(attribute(attributes, "http-equiv")) != "refresh") return {};
  const std::string_view content = attribute(attributes, "content");
  return content.find('=') == std::string_view::npos ? ""
                                                     : trimmed(content.substr(content.find('=') + 1), " '\"");
}

bool is_hidden(const xmlChar** attributes) {
  std::string style = ascii_lower(attribute(attributes, "style"));
  std::erase(style, ' ');
  return style.find("display:none") != std::string::npos;
}

struct Piece {
  std::size_t line = 1;
  std::string text;
  bool is_link = false;
};

/// Notes what a page holds. Nothing is reported from within the parser, which is C and cannot be thrown
/// through.
struct WebPage {
  static WebPage& of(void* parser) {
    return *static_cast<WebPage*>(static_cast<htmlParserCtxt*>(parser)->_private);
  }

  static int read(void* page, char* into, int most) {
    auto& self = *static_cast<WebPage*>(page);
    self.gave_up = self.gave_up || cpu_seconds() > self.deadline;
    const std::size_t count = self.gave_up ? 0 : self.unread.copy(into, static_cast<std::size_t>(most));
    self.unread.remove_prefix(count);
    return static_cast<int>(count);
  }

  static void on_start(void* parser, const xmlChar* name, const xmlChar** attributes) {
    part_words(parser, name);
    if (of(parser).hidden_depth > 0 || is_hidden(attributes)) ++of(parser).hidden_depth;
    const std::string_view link = link_of(view_of(name), attributes);
    auto& pieces = of(parser).pieces;
    if (view_of(name) == "base" && of(parser).base.empty()) of(parser).base = link;
    if (!link.empty()) pieces.insert(pieces.end() - 1, {pieces.back().line, std::string(link), true});
  }

  static void on_end(void* parser, const xmlChar* name) {
    if (of(parser).hidden_depth > 0) --of(parser).hidden_depth;
    part_words(parser, name);
  }

  static void part_words(void* parser, const xmlChar* name) {
    if (is_word_in(view_of(name), kInlineElements)) return;
    auto& pieces = of(parser).pieces;
    // No indicator is shorter than "::1".
    if (trimmed(pieces.back().text, " \t\r\n").size() < 3) pieces.pop_back();
    pieces.push_back({static_cast<std::size_t>(static_cast<htmlParserCtxt*>(parser)->input->line)});
  }

  static void on_text(void* parser, const xmlChar* text, int size) {
    if (of(parser).hidden_depth == 0)
      of(parser).pieces.back().text.append(reinterpret_cast<const char*>(text),
                                           static_cast<std::size_t>(size));
  }
  static void on_script(void* parser, const xmlChar* text, int size) {
    of(parser).scripts.append(reinterpret_cast<const char*>(text), static_cast<std::size_t>(size));
  }

  static std::time_t cpu_seconds() {
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec;
  }

  std::string_view unread;
  std::deque<Piece> pieces = std::deque<Piece>(1);
  std::string base;
  std::string scripts;
  std::size_t hidden_depth = 0;
  std::time_t deadline = cpu_seconds() + kMostParseSeconds;
  bool gave_up = false;
};

// The library knows only HTML 4's names, and these hide the marks of an address.
std::string with_newer_entities(std::string_view bytes) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kEntities = {
      {{"&period;", "."},
       {"&colon;", ":"},
       {"&sol;", "/"},
       {"&commat;", "@"},
       {"&quest;", "?"},
       {"&equals;", "="},
       {"&lsqb;", "["},
       {"&rsqb;", "]"},
       {"&ZeroWidthSpace;", ""}}};
  std::string plain;
  for (auto at = bytes.find('&'); at != std::string_view::npos; at = bytes.find('&')) {
    plain += bytes.substr(0, at);
    bytes.remove_prefix(at);
    const auto* entity =
        std::ranges::find_if(kEntities, [&](const auto& each) { return bytes.starts_with(each.first); });
    plain += entity == kEntities.end() ? "&" : entity->second;
    bytes.remove_prefix(entity == kEntities.end() ? 1 : entity->first.size());
  }
  return plain.append(bytes);
}

WebPage parse_page(std::string_view bytes) {
  [[maybe_unused]] static const bool ready = (xmlInitParser(), true);
  const std::string plain = with_newer_entities(without_bom(bytes));
  WebPage page{.unread = plain};
  const std::unique_ptr<htmlParserCtxt, void (*)(htmlParserCtxt*)> parser(htmlNewParserCtxt(),
                                                                          htmlFreeParserCtxt);
  if (!parser) throw std::bad_alloc();
  *parser->sax = {.startElement = WebPage::on_start,
                  .endElement = WebPage::on_end,
                  .characters = WebPage::on_text,
                  .ignorableWhitespace = WebPage::on_text,
                  .cdataBlock = WebPage::on_script};
  parser->_private = &page;
  // A wrong declaration would end the parse at the first byte that does not fit it.
  htmlCtxtReadIO(
      parser.get(), WebPage::read, nullptr, &page, nullptr, is_utf8(plain) ? "UTF-8" : "ISO-8859-1",
      HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_IGNORE_ENC | XML_PARSE_HUGE);
  page.gave_up = page.gave_up || !page.unread.empty();
  page.unread = {};
  return page;
}

// As a browser reads it.
std::string absolute_link(std::string link, const std::string& base) {
  std::erase_if(link, [](char byte) { return is_among(byte, "\t\r\n"); });
  link = plain_value(link);
  const auto colon = link.find(':');
  if (colon < link.find_first_of("/?#")) {
    if (!is_word_in(ascii_lower(link.substr(0, colon)), " http https ")) return link;
    return link.substr(0, colon) + "://" +
           link.substr(std::min(link.find_first_not_of("/\\", colon + 1), link.size()));
  }
  if (link.starts_with("//")) return "https:" + link;
  if (base.empty() || link.starts_with('#')) return {};
  const std::unique_ptr<xmlChar, xmlFreeFunc> joined(xmlBuildURI(xml_text(link), xml_text(base)), xmlFree);
  return std::string(view_of(joined.get()));
}

}  // namespace

void read_html(std::string_view bytes, const Document* details, Findings& findings) {
  const WebPage page = parse_page(bytes);
  for (const auto& [line, text, is_link] : page.pieces) {
    if (!is_link) {
      read_prose(text, details, findings, line);
      continue;
    }
    const std::string link = absolute_link(text, page.base);
    const std::string scheme = ascii_lower(link.substr(0, link.find(':')));
    if (scheme == "mailto") {
      read_prose(percent_decoded(link).value_or(link), details, findings, line);
    } else if (const auto url = parse_link(link)) {
      findings.found(*url, details != nullptr ? *details : Document{{"line", line}});
    } else if (!link.empty()) {
      findings.skipped(printable(scheme, 20) + " link");
    }
  }
  // A page that comes as an attachment is mostly a script that leads elsewhere.
  if (details != nullptr && details->contains("filename")) {
    const PlainProse scripts(page.scripts);
    for (const std::string_view link : find_links(scripts.text)) {
      if (const auto url = parse_link(link)) findings.found(*url, *details);
    }
  }
  if (page.gave_up)
    findings.rejected(details != nullptr ? 0 : page.pieces.back().line,
                      "the rest of the HTML is too tangled to read; read it as text");
}

}  // namespace starflow
