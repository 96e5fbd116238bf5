// rabbitmq-c, which reads URLs and encodes and decodes methods and properties. Its socket calls are not used:
// they send each frame apart, with no deadline, and cannot be interrupted.
#pragma once

#if __has_include(<rabbitmq-c/amqp.h>)
#include <rabbitmq-c/amqp.h>
#else
#include <amqp.h>
#endif

#include <span>
#include <string_view>

namespace starflow::rabbitmq {

/// The most bytes in a name, a routing key or a property.
inline constexpr std::size_t kMaxNameBytes = 255;

// These point into their arguments. The library only reads what it encodes, but does not say const.
inline amqp_bytes_t bytes_of(std::string_view text) { return {text.size(), const_cast<char*>(text.data())}; }

inline std::string_view text_of(amqp_bytes_t bytes) {
  return {static_cast<const char*>(bytes.bytes), bytes.len};
}

inline amqp_table_t table_of(std::span<amqp_table_entry_t> entries) {
  return {static_cast<int>(entries.size()), entries.data()};
}

inline amqp_table_entry_t text_entry(std::string_view key, std::string_view text) {
  return {bytes_of(key), {AMQP_FIELD_KIND_UTF8, {.bytes = bytes_of(text)}}};
}

inline amqp_table_entry_t number_entry(std::string_view key, std::int32_t number) {
  return {bytes_of(key), {AMQP_FIELD_KIND_I32, {.i32 = number}}};
}

}  // namespace starflow::rabbitmq
