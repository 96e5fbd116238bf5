// The ports' batch calls, one item at a time.
#pragma once

#include <algorithm>

#include "model/json.hpp"
#include "ports/bus.hpp"
#include "ports/store.hpp"
#include "support/eventually.hpp"

namespace starflow::port_calls {

using Texts = std::vector<std::string>;

inline Written put_one(Store& store, Table table, const std::string& id, Document body = {},
                       std::string_view rev = {}) {
  if (table == Table::documents || table == Table::events) body["_id"] = id;
  return store.put(table, std::vector<Write>{{id, rev, &body}}).at(0);
}

inline Written delete_one(Store& store, Table table, std::string_view id, std::string_view rev) {
  return store.put(table, std::vector<Write>{{id, rev, nullptr}}).at(0);
}

inline std::optional<Record> get_one(Store& store, Table table, const std::string& id) {
  return store.get(table, Texts{id}).at(0);
}

inline Counts tally_of(Store& store, const std::string& trace) { return store.tally(Texts{trace}).at(0); }

inline Document counted(std::string_view trace, const Document& counts) {
  return {{"trace", trace}, {"counts", counts}};
}

inline Texts sorted(Texts texts) {
  std::sort(texts.begin(), texts.end());
  return texts;
}

inline void send_to(Bus& bus, const std::string& queue, const Texts& bodies) {
  std::vector<Message> messages;
  for (const auto& body : bodies) messages.push_back({.key = queue, .body = body});
  bus.publish(messages);
}

/// Fewer than `count` only if the rest never come.
inline std::vector<Delivery> take(Bus& bus, const std::string& queue, std::size_t count) {
  std::vector<Delivery> all;
  eventually([&] {
    for (auto& delivery : bus.receive(queue, count - all.size(), std::chrono::milliseconds(50))) {
      all.push_back(std::move(delivery));
    }
    return all.size() >= count;
  });
  return all;
}

inline void ack_all(Bus& bus, const std::string& queue, const std::vector<Delivery>& deliveries) {
  std::vector<std::uint64_t> tags;
  for (const auto& delivery : deliveries) tags.push_back(delivery.tag);
  bus.ack(queue, tags);
}

inline Texts bodies_of(const std::vector<Delivery>& deliveries) {
  Texts bodies;
  for (const auto& delivery : deliveries) bodies.push_back(delivery.message.body);
  return bodies;
}

}  // namespace starflow::port_calls
