#include "actors/warning_list.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

constexpr std::array<std::string_view, 5> kListKinds = {"string", "substring", "hostname", "cidr", "regex"};

// A composite type, such as "domain|ip", stands for both its halves.
std::set<IndicatorType> types_named(const json::array& attributes) {
  using enum IndicatorType;
  std::set<IndicatorType> types;
  for (const auto& attribute : attributes) {
    for (std::string_view rest = attribute.is_string() ? std::string_view(attribute.get_string()) : "";
         !rest.empty();) {
      const std::string_view half = take_until(rest, '|');
      if (half == "domain" || half == "hostname") types.insert(domain);
      if (is_word_in(half, " ip ip-src ip-dst ")) types.insert({host, network});
      if (half == "AS") types.insert(network);
      if (is_word_in(half, " url uri link ")) types.insert(url);
      if (half.starts_with("email") || half.ends_with("email")) types.insert(email);
      if (half == "md5" || half.starts_with("sha") || half.starts_with("x509-fingerprint"))
        types.insert(file);
      if (half == "vulnerability") types.insert(vulnerability);
    }
  }
  return types;
}

// It is written "/pattern/flags".
std::shared_ptr<const RE2> pattern_of(std::string_view entry) {
  const auto end = entry.rfind('/');
  const bool has_slashes = entry.starts_with('/') && end > 0;
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(!has_slashes || entry.find('i', end) == std::string_view::npos);
  return std::make_shared<const RE2>(std::string(has_slashes ? entry.substr(1, end - 1) : entry), options);
}

}  // namespace

WarningList::WarningList(const Document& file) : name_(string_at(file, "name")) {
  const auto* kind =
      std::ranges::find(kListKinds, file.contains("type") ? string_at(file, "type") : "string");
  if (name_.empty() || !file.contains("list") || !file.at("list").is_structured())
    throw Invalid("it has no `name` and `list`");
  if (kind == kListKinds.end()) throw Invalid("its `type` is none of " + join(kListKinds));
  kind_ = static_cast<Kind>(kind - kListKinds.begin());
  if (const auto& attributes = array_at(file, "matching_attributes"); !attributes.empty())
    types_ = types_named(attributes);

  std::vector<std::string> unusable;
  for (const auto& entry : array_at(file, "list")) {
    if (!entry.is_string() || !add(entry.get_string())) unusable.push_back(to_json(entry));
  }
  for (const auto& entry : object_at(file, "list")) {
    if (!add(entry.key())) unusable.emplace_back(entry.key());
  }
  if (!unusable.empty())
    log::warning(fmt::format("the list \"{}\" has {} entries that cannot be used, such as {}", name_,
                             unusable.size(), printable(unusable.front())));

  std::ranges::sort(ranges_, [](const auto& one, const auto& other) {
    return std::tie(one.is_ipv6, one.first, other.last) < std::tie(other.is_ipv6, other.first, one.last);
  });
  for (const AddressRange& range : std::exchange(ranges_, {})) {
    if (ranges_.empty() || ranges_.back().overlap(range) != range) ranges_.push_back(range);
  }
}

bool WarningList::add(std::string_view entry) {
  if (kind_ == Kind::cidr) {
    const auto range = AddressRange::parse(entry);
    if (range) ranges_.push_back(*range);
    return range.has_value();
  }
  if (kind_ == Kind::regex) {
    auto pattern = pattern_of(entry);
    return pattern->ok() && (patterns_.push_back(std::move(pattern)), true);
  }
  // Values have one spelling here, so an entry must be given the same.
  const bool needs_spelling = kind_ != Kind::substring && std::ranges::any_of(entry, [](char byte) {
                                return is_wide(byte) || byte == ':';
                              });
  const auto spelled = needs_spelling ? parse_indicator(entry) : std::nullopt;
  std::string text =
      spelled ? spelled->key : ascii_lower(kind_ == Kind::hostname ? trimmed(entry, ". ") : entry);
  return !text.empty() && (texts_.insert(std::move(text)), true);
}

bool WarningList::holds_name_or_parent(std::string_view name, std::string_view mark) const {
  for (; !name.empty(); take_until(name, '.')) {
    if (texts_.contains(std::string(mark).append(name))) return true;
  }
  return false;
}

bool WarningList::covers(const AddressRange& range) const {
  const auto after =
      std::ranges::upper_bound(ranges_, std::pair(range.is_ipv6, range.first), {},
                               [](const AddressRange& each) { return std::pair(each.is_ipv6, each.first); });
  return after != ranges_.begin() && std::prev(after)->overlap(range) == range;
}

bool WarningList::holds(const Indicator& value) const {
  if (types_ && !types_->contains(value.type)) return false;
  const auto host = value.host();
  const bool is_system = value.type == IndicatorType::network && value.key.starts_with("AS");
  switch (kind_) {
    case Kind::string:
      return texts_.contains(value.key) ||
             (is_system &&
              (texts_.contains(value.key.substr(2)) || texts_.contains(ascii_lower(value.key)))) ||
             (value.type == IndicatorType::vulnerability && texts_.contains(ascii_lower(value.key))) ||
             (value.type == IndicatorType::domain && holds_name_or_parent(value.key, "."));
    case Kind::substring:
      return std::ranges::any_of(texts_, [lower = ascii_lower(value.key)](const std::string& part) {
        return lower.find(part) != std::string::npos;
      });
    case Kind::hostname:
      return host && (host->is_address ? texts_.contains(host->name) : holds_name_or_parent(host->name, ""));
    case Kind::cidr: {
      const auto range = AddressRange::parse(host ? host->name : value.key);
      return range && covers(*range);
    }
    case Kind::regex:
      break;
  }
  return std::ranges::any_of(patterns_,
                             [&](const auto& pattern) { return RE2::PartialMatch(value.key, *pattern); });
}

}  // namespace starflow
