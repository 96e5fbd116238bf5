#include "model/actor_keys.hpp"

#include <cctype>
#include <mutex>
#include <vector>

#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kShortestHiddenKey = 5;

struct KeySpellings {
  std::mutex mutex;
  /// The longest first, since one key may hold another.
  std::vector<std::string> all;
};

KeySpellings& key_spellings() {
  // Never destroyed: an actor that timed out may still log while the program exits.
  static auto* const spellings = new KeySpellings;
  return *spellings;
}

}  // namespace

std::string key_variable(std::string_view actor) {
  std::string name(kKeyVariablePrefix);
  for (const char letter : actor) name += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return name;
}

void hide_key(std::string_view key) {
  if (key.size() < kShortestHiddenKey) return;
  std::string quoted;
  append_json_string(quoted, key);
  const std::string in_json = quoted.substr(1, quoted.size() - 2);
  KeySpellings& known = key_spellings();
  const std::lock_guard lock(known.mutex);
  for (const std::string& spelling :
       {std::string(key), url_escaped(key), replaced(url_escaped(key), "%2F", "/"), in_json,
        replaced(in_json, "/", "\\/")}) {
    if (std::ranges::count(known.all, spelling) == 0) known.all.push_back(spelling);
  }
  std::ranges::sort(known.all, std::greater(), &std::string::size);
}

std::string without_keys(std::string text) {
  KeySpellings& known = key_spellings();
  const std::lock_guard lock(known.mutex);
  for (const std::string& spelling : known.all) text = replaced(std::move(text), spelling, kHiddenKey);
  return text;
}

}  // namespace starflow
