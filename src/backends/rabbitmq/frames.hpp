// AMQP frames, to and from bytes. No I/O.
#pragma once

#include <functional>
#include <map>

#include "backends/rabbitmq/amqp.hpp"
#include "ports/bus.hpp"

namespace starflow::rabbitmq {

using Channel = amqp_channel_t;
using Method = amqp_method_number_t;

inline constexpr std::size_t kMaxFrameBytes = 131072;

/// Gathers frames, so that many go out in one send.
class FrameWriter {
 public:
  void limit_frames(std::size_t bytes) { frame_bytes_ = bytes; }

  void protocol_header();
  void heartbeat();
  /// `fields` is the library's struct for that method.
  void method(Channel channel, Method id, void* fields);

  /// Why no broker would take this message over this connection; empty if it can be written.
  std::string unwritable(const Message& message) const;
  /// If it is returnable, a return brings `number` back, in the property `correlation_id`.
  void message(Channel channel, const Message& message, bool returnable, std::uint64_t number);

  std::string_view unsent() const { return std::string_view(bytes_).substr(sent_); }
  void mark_sent(std::size_t count);

 private:
  void frame(std::uint8_t type, Channel channel, std::string_view head, std::string_view rest);
  std::string_view encoded(int size) const;

  std::size_t frame_bytes_ = kMaxFrameBytes;
  std::string scratch_ = std::string(kMaxFrameBytes, '\0');
  std::string bytes_;
  std::size_t sent_ = 0;
};

/// A method from the broker. A delivery or a return comes whole, with its content.
struct Incoming {
  Channel channel = 0;
  Method method = 0;
  /// Of a method without content; good only while it is being handled.
  const void* decoded = nullptr;
  /// Its tag is the channel's, or for a return the number that the message was written with.
  Delivery delivery;

  template <class Fields>
  const Fields& fields() const {
    return *static_cast<const Fields*>(decoded);
  }
};

class FrameReader {
 public:
  using Handler = std::function<void(Incoming&)>;

  /// A longer body is cut.
  explicit FrameReader(Handler handler, std::size_t longest_body = SIZE_MAX);
  FrameReader(const FrameReader&) = delete;
  FrameReader& operator=(const FrameReader&) = delete;
  ~FrameReader();

  /// Takes the stream in pieces of any size. Throws Lost if it is not AMQP.
  void feed(std::string_view bytes);

 private:
  struct Partial {
    Incoming incoming;
    std::uint64_t bytes_to_come = 0;
  };

  void read_method(Channel channel, std::string_view payload);
  void read_content(std::uint8_t type, Channel channel, std::string_view payload);

  Handler handler_;
  std::size_t longest_body_;
  amqp_pool_t pool_{};
  std::string unread_;
  std::map<Channel, Partial> partials_;
};

}  // namespace starflow::rabbitmq
