#include <gmime/gmime.h>
#include <re2/re2.h>

#include <memory>
#include <mutex>

#include "formats/imports/readers.hpp"
#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr int kDeepestMail = 20;
/// Those that tell who sent it and by which way. The recipients are the victims.
constexpr std::string_view kSenderHeaders =
    " from sender reply-to return-path received resent-from resent-sender subject x-originating-ip "
    "x-sender-ip ";

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(void*)>;
template <class Object>
Owned<Object> owned(Object* object) {
  return {object, g_object_unref};
}

std::string_view or_empty(const char* text) { return text == nullptr ? "" : text; }

// GLib's own macros for these use casts that the compiler warns of.
template <class Object>
Object* as(GMimeObject* part, GType type) {
  return g_type_check_instance_is_a(reinterpret_cast<GTypeInstance*>(part), type) != 0
             ? reinterpret_cast<Object*>(part)
             : nullptr;
}

std::string content_of(GMimePart* part) {
  const auto stream = owned(g_mime_stream_mem_new());
  if (auto* content = g_mime_part_get_content(part))
    g_mime_data_wrapper_write_to_stream(content, stream.get());
  const GByteArray* bytes = g_mime_stream_mem_get_byte_array(reinterpret_cast<GMimeStreamMem*>(stream.get()));
  return {bytes->data, bytes->data + bytes->len};
}

class MailReader {
 public:
  explicit MailReader(Findings& findings) : findings_(findings) {}

  /// False if there is no mail in it. A file that starts as a mailbox may hold many.
  bool read_bytes(std::string_view bytes, int depth) {
    bytes = without_bom(bytes);
    bytes.remove_prefix(std::min(bytes.find_first_not_of(" \r\n"), bytes.size()));
    if (bytes.empty()) return false;
    const auto stream = owned(g_mime_stream_mem_new_with_buffer(bytes.data(), bytes.size()));
    const auto parser = owned(g_mime_parser_new_with_stream(stream.get()));
    const bool is_mailbox = bytes.starts_with("From ");
    if (is_mailbox) g_mime_parser_set_format(parser.get(), GMIME_FORMAT_MBOX);
    bool has_any = false;
    do {
      const auto mail = owned(g_mime_parser_construct_message(parser.get(), nullptr));
      if (!mail) break;
      has_any = true;
      read_message(mail.get(), depth);
    } while (is_mailbox && g_mime_parser_eos(parser.get()) == 0);
    return has_any;
  }

 private:
  void read_message(GMimeMessage* mail, int depth) {
    static const RE2 recipient_or_id(R"((?i)\bfor\s+<?[^\s<>;]+@[^\s<>;]+>?|\bid\s+[^\s;]+)", RE2::Latin1);
    GMimeHeaderList* headers = g_mime_object_get_header_list(&mail->parent_object);
    for (int i = 0; i < g_mime_header_list_get_count(headers); ++i) {
      GMimeHeader* header = g_mime_header_list_get_header_at(headers, i);
      const std::string name = ascii_lower(or_empty(g_mime_header_get_name(header)));
      if (!is_word_in(name, kSenderHeaders)) continue;
      std::string value(or_empty(g_mime_header_get_value(header)));
      if (name == "received") RE2::GlobalReplace(&value, recipient_or_id, "");
      const Document details{{"part", name}};
      const auto address = parse_email(trimmed(value, " "));
      address ? findings_.found(*address, details) : read_prose(value, &details, findings_);
    }
    if (auto* body = g_mime_message_get_mime_part(mail)) read_part(body, depth);
  }

  void read_part(GMimeObject* part, int depth) {
    if (depth > kDeepestMail) return findings_.rejected(0, "parts that are nested over 20 deep are not read");
    if (auto* many = as<GMimeMultipart>(part, g_mime_multipart_get_type())) {
      const int count = g_mime_multipart_get_count(many);
      for (int i = 0; i < count; ++i) read_part(g_mime_multipart_get_part(many, i), depth + 1);
      // With a wrong boundary, all of the mail is here.
      const Document details{{"part", "body"}};
      if (count == 0) read_prose(or_empty(g_mime_multipart_get_prologue(many)), &details, findings_);
    } else if (auto* attached = as<GMimeMessagePart>(part, g_mime_message_part_get_type())) {
      if (auto* mail = g_mime_message_part_get_message(attached)) read_message(mail, depth + 1);
    } else if (auto* leaf = as<GMimePart>(part, g_mime_part_get_type())) {
      read_leaf(leaf, depth);
    }
  }

  void read_leaf(GMimePart* leaf, int depth) {
    GMimeObject* part = &leaf->parent_object;
    const std::string subtype =
        ascii_lower(or_empty(g_mime_content_type_get_media_subtype(g_mime_object_get_content_type(part))));
    const std::string name = printable(or_empty(g_mime_part_get_filename(leaf)), 1000);
    const std::string extension = ascii_lower(name.substr(std::min(name.rfind('.'), name.size())));
    auto* text_part = as<GMimeTextPart>(part, g_mime_text_part_get_type());
    const bool is_file = text_part == nullptr || !name.empty() || g_mime_part_is_attachment(leaf) != 0;
    Document details{{"part", is_file ? "attachment" : "body"}};
    if (!name.empty()) details["filename"] = name;

    std::string content = is_file ? content_of(leaf) : "";
    if (is_file) findings_.found({IndicatorType::file, sha256_hex(content)}, details);
    if (subtype == "rfc822" || extension == ".eml") return static_cast<void>(read_bytes(content, depth + 1));
    if (text_part != nullptr) content = text_of(text_part);
    if (subtype == "html" || is_word_in(extension, " .htm .html .shtml .svg "))
      return read_html(content, &details, findings_);
    if (text_part != nullptr || is_word_in(extension, " .csv .ics .txt .url "))
      read_prose(content, &details, findings_);
  }

  static std::string text_of(GMimeTextPart* text_part) {
    const Owned<char> decoded(g_mime_text_part_get_text(text_part), g_free);
    std::string text(or_empty(decoded.get()));
    // Flowed text may break a line inside a link, and marks that with a space.
    static const RE2 soft_break(" \r?\n", RE2::Latin1);
    if (ascii_lower(or_empty(g_mime_object_get_content_type_parameter(&text_part->parent_object.parent_object,
                                                                      "delsp"))) == "yes")
      RE2::GlobalReplace(&text, soft_break, "");
    return text;
  }

  Findings& findings_;
};

}  // namespace

void read_mail(std::string_view bytes, Findings& findings) {
  static std::once_flag ready;
  std::call_once(ready, g_mime_init);
  if (!MailReader(findings).read_bytes(bytes, 0))
    throw Invalid("it does not start with a mail's headers; save the mail as .eml, or read it as text");
}

}  // namespace starflow
