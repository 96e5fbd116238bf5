#include "model/ids.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/envelope.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/target.hpp"

namespace starflow {

std::string id_for_arrival(const Document& document, std::string_view message_id, Millis now) {
  if (is_target(document)) return is_recurring(document) ? recurring_target_id(document) : new_ulid(now);
  // Dates and sources count here: two messages that differ only in them are still two messages.
  std::string text;
  append_canonical_json(text, document);
  return fmt::format("{}:{}", dtype_of(document), hash_parts({text, message_id}, 32));
}

std::string keyed_id(std::string_view dtype, std::string_view dataset, std::string_view key) {
  std::string id(dtype);
  id += ':';
  for (const char letter : dataset) {
    if (letter == ':' || letter == '%') {
      id += letter == ':' ? "%3A" : "%25";
    } else {
      id += letter;
    }
  }
  id.append(1, ':').append(key);
  const bool plain =
      std::ranges::none_of(id, [](char letter) { return static_cast<unsigned char>(letter) < 0x20; });
  if (plain && id.size() <= kMaxIdBytes) return id;
  // No escaped dataset starts with "%h".
  return fmt::format("{}:%h{}", dtype, hash_parts({dataset, key}));
}

std::string relation_id(std::string_view dataset, std::string_view source, std::string_view predicate,
                        std::string_view target) {
  return "relation:" + hash_parts({dataset, source, predicate, target});
}

std::string recurring_target_id(const Document& target) {
  const auto* subject = field(target, "target");
  const std::string text = subject == nullptr ? std::string() : to_json(*subject);
  return "target:" + hash_parts({dataset_of(target), actor_of(target), text}, 32);
}

std::string trace_id_for(std::string_view root_id, std::string_view occasion) {
  return hash_parts({"trace", root_id, occasion}, 24);
}

}  // namespace starflow
