#include "backends/rabbitmq/frames.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "backends/rabbitmq/waiting.hpp"

namespace starflow::rabbitmq {
namespace {

constexpr std::string_view kSentHeader = "x-starflow-sent";
constexpr std::string_view kLineageHeader = "x-starflow-lineage";

constexpr std::size_t kLargestKeptBuffer = std::size_t{16} << 20U;
/// RabbitMQ has no larger messages.
constexpr std::size_t kLargestMessage = std::size_t{512} << 20U;

/// Type, channel and size. One more byte ends the frame.
constexpr std::size_t kFrameHeadBytes = 7;
/// Class, weight and body size.
constexpr std::size_t kContentHeadBytes = 12;
/// Room in a header frame for all but the values of our two headers.
constexpr std::size_t kPropertyBytes = 1024;
/// The broker passes on properties as large as their publisher's frames, so this is well above our own.
constexpr std::size_t kMaxIncomingFrameBytes = 128 * kMaxFrameBytes;

void append_number(std::string& bytes, std::uint64_t number, unsigned width) {
  while (width-- > 0) bytes += static_cast<char>(number >> (8 * width));
}

std::uint64_t number_in(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

void expect_amqp(bool holds) {
  if (!holds) throw Lost("the answer is not AMQP 0-9-1; check the port, and whether it needs amqps://");
}

void read_properties(const amqp_basic_properties_t& properties, Incoming& incoming) {
  const auto has = [&](amqp_flags_t flag) { return (properties._flags & flag) != 0; };
  Message& message = incoming.delivery.message;
  if (has(AMQP_BASIC_TYPE_FLAG)) message.type = text_of(properties.type);
  if (has(AMQP_BASIC_MESSAGE_ID_FLAG)) message.message_id = text_of(properties.message_id);
  if (has(AMQP_BASIC_CORRELATION_ID_FLAG) && incoming.method == AMQP_BASIC_RETURN_METHOD) {
    const auto number = text_of(properties.correlation_id);
    std::from_chars(number.data(), number.data() + number.size(), incoming.delivery.tag);
  }
  if (!has(AMQP_BASIC_HEADERS_FLAG)) return;
  for (const auto& [key, field] : std::span(properties.headers.entries, properties.headers.num_entries)) {
    if (field.kind != AMQP_FIELD_KIND_UTF8 && field.kind != AMQP_FIELD_KIND_BYTES) continue;
    if (text_of(key) == kSentHeader) message.sent_header = text_of(field.value.bytes);
    if (text_of(key) == kLineageHeader) message.lineage_header = text_of(field.value.bytes);
  }
}

}  // namespace

void FrameWriter::protocol_header() { bytes_.append("AMQP\0\0\x09\x01", 8); }

void FrameWriter::heartbeat() { frame(AMQP_FRAME_HEARTBEAT, 0, {}, {}); }

void FrameWriter::method(Channel channel, Method id, void* fields) {
  std::string head;
  append_number(head, id, 4);
  frame(AMQP_FRAME_METHOD, channel, head, encoded(amqp_encode_method(id, fields, bytes_of(scratch_))));
}

std::string FrameWriter::unwritable(const Message& message) const {
  for (const auto& [name, text] : {std::pair{"exchange", &message.exchange},
                                   {"routing key", &message.key},
                                   {"type", &message.type},
                                   {"message id", &message.message_id}}) {
    if (text->size() > kMaxNameBytes) return fmt::format("its {} is over {} bytes", name, kMaxNameBytes);
  }
  if (message.sent_header.size() + message.lineage_header.size() + kPropertyBytes > frame_bytes_) {
    return fmt::format("its headers do not fit a frame of {} bytes", frame_bytes_);
  }
  return {};
}

void FrameWriter::message(Channel channel, const Message& message, bool returnable, std::uint64_t number) {
  amqp_basic_publish_t publish{.exchange = bytes_of(message.exchange),
                               .routing_key = bytes_of(message.key),
                               .mandatory = returnable ? 1 : 0};
  method(channel, AMQP_BASIC_PUBLISH_METHOD, &publish);

  std::array<amqp_table_entry_t, 2> headers{};
  std::size_t count = 0;
  if (!message.sent_header.empty()) headers.at(count++) = text_entry(kSentHeader, message.sent_header);
  if (!message.lineage_header.empty())
    headers.at(count++) = text_entry(kLineageHeader, message.lineage_header);
  const std::string correlation = std::to_string(number);
  amqp_basic_properties_t properties{._flags = AMQP_BASIC_CONTENT_TYPE_FLAG | AMQP_BASIC_DELIVERY_MODE_FLAG,
                                     .content_type = bytes_of("application/json"),
                                     .headers = table_of(std::span(headers).first(count)),
                                     .delivery_mode = AMQP_DELIVERY_PERSISTENT,
                                     .correlation_id = bytes_of(correlation),
                                     .message_id = bytes_of(message.message_id),
                                     .type = bytes_of(message.type)};
  if (count > 0) properties._flags |= AMQP_BASIC_HEADERS_FLAG;
  if (returnable) properties._flags |= AMQP_BASIC_CORRELATION_ID_FLAG;
  if (!message.message_id.empty()) properties._flags |= AMQP_BASIC_MESSAGE_ID_FLAG;
  if (!message.type.empty()) properties._flags |= AMQP_BASIC_TYPE_FLAG;
  std::string head;
  append_number(head, AMQP_BASIC_CLASS, 2);
  append_number(head, 0, 2);
  append_number(head, message.body.size(), 8);
  frame(AMQP_FRAME_HEADER, channel, head,
        encoded(amqp_encode_properties(AMQP_BASIC_CLASS, &properties, bytes_of(scratch_))));

  const std::size_t piece = frame_bytes_ - kFrameHeadBytes - 1;
  for (std::size_t at = 0; at < message.body.size(); at += piece) {
    frame(AMQP_FRAME_BODY, channel, {}, std::string_view(message.body).substr(at, piece));
  }
}

void FrameWriter::mark_sent(std::size_t count) {
  sent_ += count;
  if (sent_ < bytes_.size() / 2) return;
  bytes_.erase(0, std::exchange(sent_, 0));
  if (bytes_.empty() && bytes_.capacity() > kLargestKeptBuffer) bytes_.shrink_to_fit();
}

void FrameWriter::frame(std::uint8_t type, Channel channel, std::string_view head, std::string_view rest) {
  append_number(bytes_, type, 1);
  append_number(bytes_, channel, 2);
  append_number(bytes_, head.size() + rest.size(), 4);
  bytes_.append(head).append(rest);
  append_number(bytes_, AMQP_FRAME_END, 1);
}

std::string_view FrameWriter::encoded(int size) const {
  if (size < 0) throw Lost(fmt::format("cannot encode a frame ({})", amqp_error_string2(size)));
  return {scratch_.data(), static_cast<std::size_t>(size)};
}

FrameReader::FrameReader(Handler handler, std::size_t longest_body)
    : handler_(std::move(handler)), longest_body_(longest_body) {
  init_amqp_pool(&pool_, 4096);
}

FrameReader::~FrameReader() { empty_amqp_pool(&pool_); }

void FrameReader::feed(std::string_view bytes) {
  unread_ += bytes;
  std::string_view rest = unread_;
  while (rest.size() > kFrameHeadBytes) {
    const auto type = static_cast<std::uint8_t>(rest[0]);
    const auto channel = static_cast<Channel>(number_in(rest.substr(1, 2)));
    const std::size_t size = number_in(rest.substr(3, 4));
    expect_amqp(type <= AMQP_FRAME_HEARTBEAT && size <= kMaxIncomingFrameBytes);
    if (rest.size() <= kFrameHeadBytes + size) break;
    expect_amqp(static_cast<std::uint8_t>(rest[kFrameHeadBytes + size]) == AMQP_FRAME_END);
    const auto payload = rest.substr(kFrameHeadBytes, size);
    if (type == AMQP_FRAME_METHOD) {
      read_method(channel, payload);
    } else if (type != AMQP_FRAME_HEARTBEAT) {
      read_content(type, channel, payload);
    }
    recycle_amqp_pool(&pool_);
    rest.remove_prefix(kFrameHeadBytes + size + 1);
  }
  unread_.erase(0, unread_.size() - rest.size());
}

void FrameReader::read_method(Channel channel, std::string_view payload) {
  expect_amqp(payload.size() >= 4);
  Incoming incoming{.channel = channel, .method = static_cast<Method>(number_in(payload.substr(0, 4)))};
  void* decoded = nullptr;
  expect_amqp(amqp_decode_method(incoming.method, &pool_, bytes_of(payload.substr(4)), &decoded) >= 0);
  if (incoming.method == AMQP_BASIC_DELIVER_METHOD) {
    const auto& deliver = *static_cast<const amqp_basic_deliver_t*>(decoded);
    incoming.delivery.message.exchange = text_of(deliver.exchange);
    incoming.delivery.message.key = text_of(deliver.routing_key);
    incoming.delivery.redelivered = deliver.redelivered != 0;
    incoming.delivery.tag = deliver.delivery_tag;
  } else if (incoming.method != AMQP_BASIC_RETURN_METHOD) {
    incoming.decoded = decoded;
    handler_(incoming);
    return;
  }
  partials_[channel] = {std::move(incoming)};
}

void FrameReader::read_content(std::uint8_t type, Channel channel, std::string_view payload) {
  const auto found = partials_.find(channel);
  expect_amqp(found != partials_.end());
  auto& [incoming, bytes_to_come] = found->second;
  std::string& body = incoming.delivery.message.body;
  if (type == AMQP_FRAME_HEADER) {
    expect_amqp(payload.size() >= kContentHeadBytes);
    bytes_to_come = number_in(payload.substr(4, 8));
    body.reserve(std::min<std::uint64_t>({bytes_to_come, longest_body_, kLargestMessage}));
    // Properties that the library cannot read are left out: failing here would bring the message back for
    // ever.
    void* decoded = nullptr;
    if (amqp_decode_properties(AMQP_BASIC_CLASS, &pool_, bytes_of(payload.substr(kContentHeadBytes)),
                               &decoded) >= 0) {
      read_properties(*static_cast<const amqp_basic_properties_t*>(decoded), incoming);
    }
  } else {
    body += payload.substr(0, longest_body_ - body.size());
    bytes_to_come -= std::min<std::uint64_t>(payload.size(), bytes_to_come);
  }
  if (bytes_to_come > 0) return;
  handler_(incoming);
  partials_.erase(found);
}

}  // namespace starflow::rabbitmq
