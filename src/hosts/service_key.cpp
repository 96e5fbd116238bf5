#include "hosts/service_key.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "model/actor_keys.hpp"
#include "model/actor_options.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kLongestKey = 8192;

std::string_view bare_key(std::string_view text) { return trimmed(without_bom(text), " \t\r\n"); }

std::string key_in_environment(const LocalActor& actor) {
  const char* value =
      std::getenv(key_variable(actor.name).c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets it
  return std::string(bare_key(value == nullptr ? "" : value));
}

std::string key_in_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(kLongestKey + 1, '\0');
  file.read(bytes.data(), std::ssize(bytes));
  // The path is not shown, since a key may have been put in its place.
  if (!file.is_open() || file.bad())
    throw UsageError(fmt::format("its key_file cannot be read: {}", std::strerror(errno)));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  if (bare_key(bytes).empty()) throw UsageError("its key_file is empty");
  return std::string(bare_key(bytes));
}

}  // namespace

bool has_key(const LocalActor& actor) {
  return actor.options.contains("key_file") || !key_in_environment(actor).empty();
}

std::string read_key(const LocalActor& actor) {
  if (!actor.web || actor.web->key == KeyNeed::none) return {};
  std::string key = key_in_environment(actor);
  if (key.empty() && actor.options.contains("key_file"))
    key = key_in_file(ActorOptions(actor.options, actor.name).word("key_file"));
  hide_key(key);
  if (key.empty() && actor.web->key == KeyNeed::required)
    throw UsageError(fmt::format("it needs a key: set {}, or the option key_file", key_variable(actor.name)));
  if (key.size() >= kLongestKey ||
      !std::ranges::all_of(key, [](char byte) { return byte >= ' ' && byte <= '~'; }))
    throw UsageError(
        "its key must be one line of plain ASCII; a key_file holds the key alone, saved as UTF-8");
  return key;
}

void hide_keys_of_environment() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view rest = *entry;
    if (take_until(rest, '=').starts_with(kKeyVariablePrefix)) hide_key(bare_key(rest));
  }
}

}  // namespace starflow
