#include "actors/username_candidates.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <sstream>

#include "model/actor_options.hpp"
#include "model/host_name.hpp"
#include "model/json.hpp"
#include "model/lookup.hpp"
#include "model/target.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kShortestUsername = 2;
constexpr std::size_t kLongestUsername = 64;
constexpr std::size_t kMostNameBytes = 1024;

// The likeliest first. F, M and L are the parts of the name; f, m and l their initials.
constexpr auto kUsernamePatterns =
    std::to_array<std::string_view>({"FL", "F.L", "F_L", "fL", "Fl", "F-L", "f.L", "LF", "L.F", "FmL", "fmL",
                                     "F.m.L", "FML", "F.M.L", "f_L", "L_F", "Lf"});

// What has no likeness in ASCII becomes "?".
std::string transliterated(std::string text) {
  // The tables are the locale's, and the "C" locale has few.
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (unicode == nullptr) throw Failure::permanent("the locale C.UTF-8 is needed to fold accents");
  iconv_t converter = iconv_open("ASCII//TRANSLIT", "UTF-8");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) throw Failure::retryable("iconv is not available");
  std::string ascii(4 * text.size(), '\0');
  char* from = text.data();
  char* to = ascii.data();
  std::size_t unread = text.size();
  std::size_t room = ascii.size();
  const locale_t before = uselocale(unicode);
  iconv(converter, &from, &unread, &to, &room);
  uselocale(before);
  iconv_close(converter);
  ascii.resize(ascii.size() - room);
  return ascii;
}

// Lower-case letters and digits alone. Empty if a letter would be lost, as the rest is another name.
std::string folded_name_part(std::string_view part) {
  if (part.size() > kMostNameBytes) return {};
  std::string folded = ascii_lower(transliterated(std::string(part)));
  if (std::ranges::count(folded, '?') > std::ranges::count(part, '?')) return {};
  std::erase_if(folded, [](char byte) { return (byte < 'a' || byte > 'z') && (byte < '0' || byte > '9'); });
  return folded;
}

using NameParts = std::array<std::string, 3>;

NameParts split_full_name(std::string_view name) {
  NameParts parts;
  auto& [first, middle, last] = parts;
  std::istringstream words{std::string(name)};
  words >> first;
  for (std::string word; words >> word; last = word) middle += last;
  return parts;
}

NameParts name_parts_of(const Document& person) {
  if (is_target(person)) return split_full_name(text(person, "target"));
  NameParts parts;
  std::ranges::transform(std::array{"fname", "mname", "lname"}, parts.begin(),
                         [&](const char* key) { return text(person, key); });
  return parts == NameParts() ? split_full_name(text(person, "full_name")) : parts;
}

// Empty if the pattern needs a part that the name lacks.
std::string username_by(std::string_view pattern, const NameParts& parts) {
  std::string name;
  for (const char mark : pattern) {
    const auto place = std::string_view("FMLfml").find(mark);
    if (place == std::string_view::npos) {
      name += mark;
      continue;
    }
    const std::string& part = parts.at(place % parts.size());
    if (part.empty()) return {};
    name += place < parts.size() ? part : part.substr(0, 1);
  }
  return name;
}

void guess_usernames(Context& step, std::size_t most) {
  NameParts parts = name_parts_of(subject_of(step));
  for (auto& part : parts) part = folded_name_part(part);
  std::vector<std::string> names;
  const auto consider = [&](std::string name) {
    const bool fits = name.size() >= kShortestUsername && name.size() <= kLongestUsername;
    if (fits && names.size() < most && std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  };
  for (const auto pattern : kUsernamePatterns) consider(username_by(pattern, parts));
  // One part alone fits too many people to be worth asking about, unless it is all there is.
  if (parts.front().empty() || parts.back().empty()) consider(parts.front() + parts.back());

  if (names.empty()) step.event("no-candidates", "the name has no first or last part in Latin letters");
  for (const auto& name : names) {
    step.emit({{"dtype", "user"},
               {"name", name},
               {"candidate", true},
               {"note", "A guess made from a person's name. It is not known to exist, or to be theirs."}},
              {.key = "candidate:" + name});
  }
}

}  // namespace

ActorDefinition username_candidates() {
  const auto create = [](const Document& values) {
    const ActorOptions options(values, "username-candidates");
    options.allow_only({"max_candidates"});
    const auto most = static_cast<std::size_t>(options.whole("max_candidates", 12, 1, 100));
    return from_function([most](Context& step) { guess_usernames(step, most); })(values);
  };
  return {.name = "username-candidates", .create = create, .on = {"new.person"}, .enabled = false};
}

}  // namespace starflow
