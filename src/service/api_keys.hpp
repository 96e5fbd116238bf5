// The keys of a team. The store holds only their hashes, all in one record.
#pragma once

#include <array>
#include <mutex>
#include <thread>

#include "graph/listing.hpp"
#include "hosts/signal.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// Each may do all that those before it may.
enum class KeyRole { read, write, admin };
inline constexpr std::array<std::string_view, 3> kKeyRoleNames = {"read", "write", "admin"};

struct Bearer {
  /// Empty where the server asks for no key.
  std::string name;
  KeyRole role = KeyRole::admin;
};

/// {"name", "role", "created", "key"}. This is the only time that the key is given. Throws Invalid.
Document add_key(const Env& env, const std::string& name, const std::string& role);
/// Throws NotFound.
void revoke_key(const Env& env, const std::string& name);
Listing list_keys(const Env& env, const Paging& paging);

/// A server's copy, so that a request is admitted with no reading of the store. In an outage it stays as it
/// was.
class Keyring {
 public:
  static constexpr Millis kRefreshEvery = 500;

  explicit Keyring(const Env& env);
  Keyring(const Keyring&) = delete;
  Keyring& operator=(const Keyring&) = delete;
  ~Keyring() { stopping_.raise(); }

  void refresh();
  /// Whether a key has ever been added. Revoking the last must not open the server to all.
  bool is_in_use() const;
  std::optional<Bearer> find(std::string_view key) const;

 private:
  const Env& env_;
  /// Held throughout a refresh, so that an older reading never replaces a newer.
  std::mutex refreshing_;
  mutable std::mutex mutex_;
  bool is_in_use_ = false;
  std::map<std::string, Bearer> by_hash_;
  Signal stopping_;
  std::jthread thread_;
};

}  // namespace starflow
