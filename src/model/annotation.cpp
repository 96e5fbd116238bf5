#include "model/annotation.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostTagsOfADocument = 100;
constexpr std::size_t kLongestTag = 200;
constexpr std::size_t kLongestNote = 10'000;

}  // namespace

Annotation Annotation::of(const Document& document) {
  const Document& own = object_at(object_at(document, "extensions"), kAnnotationKey);
  Annotation annotation{.note = text_at(own, "note")};
  for (const auto& tag : array_at(own, "tags")) {
    if (tag.is_string()) annotation.tags.emplace(tag.get_string());
  }
  return annotation;
}

void Annotation::write_to(Document& document) const {
  if (tags.size() > kMostTagsOfADocument)
    throw Invalid(fmt::format("it would have more than {} tags", kMostTagsOfADocument));
  FieldWriter own;
  own("tags", tags);
  own("note", note);
  if (own.body.empty() && !object_at(document, "extensions").contains(kAnnotationKey)) return;
  Document* extensions = document.emplace("extensions", Document()).first->value().if_object();
  if (extensions == nullptr) throw Invalid("its \"extensions\" is not an object");
  (*extensions)[kAnnotationKey] = own.body;
  if (own.body.empty()) extensions->stable_erase(kAnnotationKey);
  if (extensions->empty()) document.stable_erase("extensions");
}

std::string checked_tag(std::string_view tag) {
  tag = trimmed(tag, " \t\r\n");
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; };
  if (tag.empty() || tag.size() > kLongestTag || !is_utf8(tag) || std::ranges::any_of(tag, is_control))
    throw Invalid(fmt::format("a tag is one line of 1 to {} bytes, not \"{}\"", kLongestTag, printable(tag)));
  return std::string(tag);
}

void check_note(std::string_view note) {
  if (note.size() > kLongestNote || !is_utf8(note))
    throw Invalid(fmt::format("a note or a reason is UTF-8 text of at most {} bytes", kLongestNote));
}

}  // namespace starflow
