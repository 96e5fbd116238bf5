#include "service/api_keys.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "items/item.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/hash.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::string_view kKeysMark = "api-keys";
constexpr std::size_t kMostApiKeys = 1000;

// It has too much chance in it to be guessed, so a fast hash is enough.
std::string new_key() {
  std::string bytes(32, '\0');
  if (getentropy(bytes.data(), bytes.size()) != 0) throw Unavailable("the system gives no random bytes");
  return "sf_" + sha256_hex(bytes);
}

std::optional<Document> stored_keys(const Env& env) {
  const auto record = get_one(env.store, Table::marks, std::string(kKeysMark));
  return record ? std::optional(object_at(record->body, "keys")) : std::nullopt;
}

Document describe_key(std::string_view name, const Document& stored) {
  return {{"name", name},
          {"role", string_at(stored, "role")},
          {"created", format_time(integer_at(stored, "created"))}};
}

}  // namespace

Document add_key(const Env& env, const std::string& name, const std::string& role) {
  check_name("a key's name", name);
  if (name == Item::kOperatorsKey) throw Invalid(name + " is the name of the key in the environment");
  if (std::ranges::count(kKeyRoleNames, role) == 0)
    throw Invalid("the role is one of: " + join(kKeyRoleNames));
  const std::string key = new_key();
  const Document stored{{"role", role}, {"hash", sha256_hex(key)}, {"created", env.clock.now()}};
  put_records(env.store, Table::marks,
              {{.id = std::string(kKeysMark), .body = {{"keys", Document{{name, stored}}}}}});
  modify(env.store, Table::marks, {std::string(kKeysMark)}, [&](Document& body) {
    Document& keys = body.at("keys").as_object();
    const bool is_new = keys.emplace(name, stored).second;
    if (keys.at(name) != stored)
      throw Invalid(fmt::format("a key is named {} already; revoke it first", name));
    if (keys.size() > kMostApiKeys) throw Invalid(fmt::format("there are {} keys already", kMostApiKeys));
    return is_new;
  });
  Document described = describe_key(name, stored);
  described["key"] = key;
  return described;
}

void revoke_key(const Env& env, const std::string& name) {
  bool found = false;
  modify(env.store, Table::marks, {std::string(kKeysMark)},
         [&](Document& body) { return body.at("keys").as_object().erase(name) > 0 && (found = true); });
  if (!found) throw NotFound(fmt::format("no key is named \"{}\"", printable(name)));
}

Listing list_keys(const Env& env, const Paging& paging) {
  std::map<std::string, Document> by_name;
  for (const auto& key : stored_keys(env).value_or(Document()))
    by_name[key.key()] = describe_key(key.key(), key.value().as_object());
  Listing listing;
  auto key = by_name.upper_bound(paging.after);
  for (; key != by_name.end() && listing.items.size() < paging.limit; ++key)
    listing.items.emplace_back(key->second);
  if (key != by_name.end()) listing.next = std::prev(key)->first;
  return listing;
}

Keyring::Keyring(const Env& env) : env_(env) {
  refresh();
  thread_ = std::jthread([this] {
    while (!stopping_.wait_for(std::chrono::milliseconds(kRefreshEvery))) {
      try {
        refresh();
      } catch (const Unavailable&) {
        // Whatever the outage holds up reports it.
      }
    }
  });
}

void Keyring::refresh() {
  const std::lock_guard one_at_a_time(refreshing_);
  const auto stored = stored_keys(env_);
  std::map<std::string, Bearer> by_hash;
  for (const auto& key : stored.value_or(Document())) {
    const Document& kept = key.value().as_object();
    by_hash[text_at(kept, "hash")] = {key.key(), enum_named<KeyRole>(kKeyRoleNames, string_at(kept, "role"))};
  }
  const std::lock_guard lock(mutex_);
  is_in_use_ = is_in_use_ || stored;
  by_hash_ = std::move(by_hash);
}

bool Keyring::is_in_use() const {
  const std::lock_guard lock(mutex_);
  return is_in_use_;
}

std::optional<Bearer> Keyring::find(std::string_view key) const {
  const std::string hash = sha256_hex(key);
  const std::lock_guard lock(mutex_);
  return by_hash_.contains(hash) ? std::optional(by_hash_.at(hash)) : std::nullopt;
}

}  // namespace starflow
