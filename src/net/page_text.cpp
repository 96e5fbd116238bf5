#include "net/page_text.hpp"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

#include "model/text.hpp"

namespace starflow {
namespace {

std::string charset_named_in(std::string_view text) {
  constexpr std::string_view kMark = "charset=";
  const std::string lower = ascii_lower(text);
  const auto mark = lower.find(kMark);
  if (mark == std::string::npos) return {};
  const std::string_view rest = trimmed(std::string_view(lower).substr(mark + kMark.size()), " \"'");
  const std::string_view name = rest.substr(0, first_among(rest, " \"';/>"));
  // Browsers read it so, and so pages are written.
  return std::string(name == "iso-8859-1" || name == "latin1" ? "windows-1252" : name);
}

}  // namespace

std::string page_as_utf8(std::string page, std::string_view content_type) {
  constexpr std::size_t kHeadBytes = 1024;
  std::string charset = charset_named_in(content_type);
  if (charset.empty()) charset = charset_named_in(std::string_view(page).substr(0, kHeadBytes));
  if (charset.empty() || charset == "utf-8") return page;
  iconv_t converter = iconv_open("UTF-8", charset.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return page;
  std::string text(3 * page.size(), '\0');
  char* from = page.data();
  char* to = text.data();
  std::size_t unread = page.size();
  std::size_t room = text.size();
  // A byte that is no character is passed over.
  while (iconv(converter, &from, &unread, &to, &room) == static_cast<std::size_t>(-1) && errno == EILSEQ &&
         unread > 0)
    ++from, --unread;
  iconv_close(converter);
  text.resize(text.size() - room);
  return text;
}

}  // namespace starflow
