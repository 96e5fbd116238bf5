// Properties over generated values. RC_PARAMS sets the seed.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <span>

#include "model/envelope.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/scope.hpp"
#include "model/time.hpp"
#include "model/topic.hpp"

namespace starflow {
namespace {

using Words = std::vector<std::string>;

std::size_t below(std::size_t bound) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, bound));
}

std::uint64_t any_bits() { return *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()); }

Words some_of(const Words& choices, std::size_t most) {
  Words words(below(most + 1));
  for (auto& word : words) word = choices[below(choices.size())];
  return words;
}

std::string joined(const Words& words, std::string_view between = "") {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) text.append(i == 0 ? "" : between).append(words[i]);
  return text;
}

std::string any_text() {
  return joined(
      some_of({"a", "\"", "\\", "/", "\n", std::string(1, '\0'), "\x1f", "\x7f", "é", "\u2028", "😀"}, 8));
}

double any_double() {
  const auto number = std::bit_cast<double>(any_bits());
  // Coordinates have the 17 digits that parsers get wrong.
  if (below(2) == 0 || !std::isfinite(number))
    return static_cast<double>(any_bits() >> 11U) / 0x1p53 * 360 - 180;
  return number;
}

json::value any_value(int levels);

// Its keys are few, so that two objects overlap.
Document any_object(int levels) {
  Document object;
  for (const auto& key : some_of({"a", "b", "c", "", "é\"", "extensions", "dateUpdated"}, 5))
    object[key] = any_value(levels - 1);
  return object;
}

json::value any_value(int levels) {
  switch (below(levels > 0 ? 9 : 6)) {
    case 0:
      return nullptr;
    case 1:
      return below(2) == 0;
    case 2:
      return static_cast<std::int64_t>(any_bits());
    case 3:
      return any_bits() | (std::uint64_t{1} << 63U);
    case 4:
      return any_double();
    case 5:
      return json::string(any_text());
    case 6: {
      json::array items(below(4));
      for (auto& item : items) item = any_value(levels - 1);
      return items;
    }
    default:
      return any_object(levels);
  }
}

Document any_document() {
  Document document = any_object(3);
  const Words sources = some_of({"x", "y", "z"}, 3);
  document["sources"] = json::array(sources.begin(), sources.end());
  return document;
}

bool matches_by_definition(std::span<const std::string> pattern, std::span<const std::string> key) {
  if (pattern.empty()) return key.empty();
  if (pattern.front() == "#") {
    return matches_by_definition(pattern.subspan(1), key) ||
           (!key.empty() && matches_by_definition(pattern, key.subspan(1)));
  }
  return !key.empty() && (pattern.front() == "*" || pattern.front() == key.front()) &&
         matches_by_definition(pattern.subspan(1), key.subspan(1));
}

Scope any_scope() {
  const Words rules = {"test",         "a.test",         "x.a.test",  "b.test",        "example.org",
                       "192.0.2.0/24", "192.0.2.128/25", "192.0.2.7", "2001:db8::/32", "198.51.100.0/24"};
  Scope scope;
  for (const auto& rule : some_of(rules, 3)) scope.allow(rule);
  for (const auto& rule : some_of(rules, 1)) scope.deny(rule);
  return scope;
}

// Each try is cheap, so a property has many more than RapidCheck's hundred.
void check_property(const std::function<void()>& property) {
  EXPECT_TRUE(rc::check([&] {
    for (int round = 0; round < 10; ++round) property();
  }));
}

TEST(Property, JsonSurvivesARoundTripExactly) {
  check_property([] {
    const json::value value = any_value(4);
    const std::string text = to_json(value);
    RC_LOG(text);
    const json::value back = parse_json(text);
    RC_ASSERT(static_cast<bool>(back == value));
    RC_ASSERT(to_json(back) == text);
  });
}

TEST(Property, SeventeenDigitsReadAsTheDoubleThatTheyName) {
  check_property([] {
    const double number = any_double();
    RC_ASSERT(parse_json(fmt::format("{:.16e}", number)).as_double() == number);
  });
}

TEST(Property, MergingAgainChangesNothing) {
  for (const auto merge : {merge_patch, merge_finding}) {
    check_property([merge] {
      Document document = any_document();
      const Document patch = any_document();
      RC_LOG(to_json(document) + " with " + to_json(patch));
      merge(document, patch);
      const std::string once = to_json(document);
      RC_ASSERT(static_cast<bool>(merge(document, patch) == Change::none));
      RC_ASSERT(to_json(document) == once);
      RC_ASSERT(already_holds(document, patch));
    });
  }
}

TEST(Property, TopicsMatchByTheRulesOfAmqp) {
  check_property([] {
    const Words pattern = some_of({"a", "b", "ab", "*", "#"}, 5);
    const Words key = some_of({"a", "b", "ab"}, 5);
    RC_LOG(joined(pattern, ".") + " on " + joined(key, "."));
    RC_ASSERT(topic_matches(joined(pattern, "."), joined(key, ".")) == matches_by_definition(pattern, key));
  });
}

TEST(Property, KeyedIdsAreValidAndNeverCollide) {
  std::map<std::string, std::pair<std::string, std::string>> named;
  check_property([&] {
    const Words pieces = {"a", ":", "%", "%3A", "%25", "%h", "\n", std::string(300, 'k')};
    const std::pair name{joined(some_of(pieces, 2)), joined(some_of(pieces, 2))};
    const std::string id = keyed_id("domain", name.first, name.second);
    RC_ASSERT(could_be_id(id));
    RC_ASSERT(named.try_emplace(id, name).first->second == name);
  });
}

TEST(Property, ANarrowedScopeAdmitsExactlyWhatBothAdmit) {
  check_property([] {
    const Scope outer = any_scope();
    const Scope inner = any_scope();
    RC_LOG(to_json(outer.to_json()) + " by " + to_json(inner.to_json()));
    // It travels in the lineage, so it has to survive that too.
    const Scope both = Scope::from_json(outer.narrowed_by(inner).to_json());
    for (const auto* name :
         {"a.test", "x.a.test", "y.a.test", "xa.test", "b.test", "example.org", "example.net", "192.0.2.7",
          "192.0.2.8", "192.0.2.200", "198.51.100.1", "203.0.113.1", "2001:db8::1"}) {
      const Host host = parse_host(name).value();
      RC_ASSERT(both.admits(host) == (outer.admits(host) && inner.admits(host)));
    }
  });
}

TEST(Property, AFormattedTimeReadsBack) {
  check_property([] {
    const auto time = static_cast<Millis>(below(8'000'000'000)) * 1000;
    RC_ASSERT(parse_time(format_time(time)).value_or(-1) == time);
  });
}

}  // namespace
}  // namespace starflow
