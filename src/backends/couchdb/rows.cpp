#include "backends/couchdb/rows.hpp"

#include <fmt/core.h>

#include <boost/json/parse.hpp>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::couchdb {
namespace {

// Inside the reply's object and its array.
constexpr std::size_t kRowDepth = 3;
constexpr std::size_t kDeepest = kOwnNesting + 8;

void throw_if_error(const Document& object) {
  // _all_docs says so of a key that it does not have.
  if (object.contains("error") && !(object.contains("key") && string_at(object, "error") == "not_found")) {
    throw Unavailable(fmt::format("CouchDB broke off a reply: {}", printable(to_json(object), 300)));
  }
}

/// Cuts the text into rows, and keeps what surrounds them with a 0 for each.
class RowSplitter {
 public:
  explicit RowSplitter(const RowVisitor& visit) : visit_(visit) {}

  bool feed(std::string_view bytes) {
    while (!bytes.empty() && !stopped_) {
      std::size_t plain = 0;
      while (in_string_ && !escaped_ && plain < bytes.size() && bytes[plain] != '"' && bytes[plain] != '\\')
        ++plain;
      if (plain > 0) {
        keep(bytes.substr(0, plain));
      } else {
        take(bytes.front());
      }
      bytes.remove_prefix(std::max<std::size_t>(plain, 1));
    }
    return !stopped_;
  }

  /// An error that comes after the status line is in the body.
  Document finish() const {
    if (stopped_) return {};
    auto frame = parse_reply(frame_);
    if (!frame.is_object()) throw Unavailable("CouchDB's reply holds no rows");
    throw_if_error(frame.get_object());
    return std::move(frame.get_object());
  }

 private:
  void keep(std::string_view text) {
    if (depth_ <= kDeepest) (depth_ >= kRowDepth ? row_ : frame_) += text;
  }

  void take(char byte) {
    const bool opens = !in_string_ && (byte == '{' || byte == '[');
    const bool closes = !in_string_ && (byte == '}' || byte == ']') && depth_ > 0;
    if (byte == '"' && !escaped_) in_string_ = !in_string_;
    escaped_ = in_string_ && !escaped_ && byte == '\\';
    if (opens && depth_ == kDeepest) {
      keep("null");
      cut_ = true;
    }
    if (opens) ++depth_;
    keep({&byte, 1});
    if (closes && depth_-- == kRowDepth) end_row();
  }

  void end_row() {
    Row row{.bytes = row_.size(), .exact = !cut_};
    try {
      row.value = parse_object(row_, kDeepest);
    } catch (const Invalid&) {
      row.value = parse_rounding();
      row.exact = false;
    }
    row_.clear();
    cut_ = false;
    frame_ += '0';
    throw_if_error(row.value);
    stopped_ = !visit_(row);
  }

  Document parse_rounding() const {
    json::parse_options options;
    options.max_depth = kDeepest;
    json::error_code error;
    auto value = json::parse(row_, error, {}, options);
    if (!value.is_object()) throw Unavailable("a row of CouchDB's reply is not a JSON object");
    return std::move(value.get_object());
  }

  const RowVisitor& visit_;
  std::string frame_;
  std::string row_;
  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool cut_ = false;
  bool stopped_ = false;
};

}  // namespace

Reply stream_rows(Server& server, Request request, const RowVisitor& visit, bool (*handles)(const Reply&),
                  Document* frame) {
  RowSplitter splitter(visit);
  request.method = "POST";
  request.sink = [&](std::string_view bytes) { return splitter.feed(bytes); };
  auto reply = server.call(request, handles);
  Document rest = reply.ok() ? splitter.finish() : Document();
  if (frame != nullptr) *frame = std::move(rest);
  return reply;
}

}  // namespace starflow::couchdb
