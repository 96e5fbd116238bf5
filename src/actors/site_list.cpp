#include "actors/site_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "model/actor_options.hpp"
#include "model/error.hpp"
#include "model/host_name.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::string_view kAccountMark = "{account}";
constexpr std::string_view kLabelBytes = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

bool has_account_mark(std::string_view text) { return text.find(kAccountMark) != std::string_view::npos; }
bool is_one_line(std::string_view text) { return printable(text, text.size()) == text; }

std::string with_account(std::string pattern, std::string_view account) {
  for (auto at = pattern.find(kAccountMark); at != std::string::npos;
       at = pattern.find(kAccountMark, at + account.size())) {
    pattern.replace(at, kAccountMark.size(), account);
  }
  return pattern;
}

std::string without_characters(std::string name, std::string_view unwanted) {
  while (!unwanted.empty()) {
    const std::size_t size = first_character(unwanted).size();
    for (std::size_t at = 0; (at = name.find(unwanted.substr(0, size), at)) != std::string::npos;)
      name.erase(at, size);
    unwanted.remove_prefix(size);
  }
  return name;
}

// A host has no escapes, so only a name that is one label may go there.
std::optional<Url> url_for_account(const std::string& pattern, std::string_view account) {
  const auto authority_end = pattern.find_first_of("/?#", pattern.find("://") + 3);
  const bool is_label = account.find_first_not_of(kLabelBytes) == std::string_view::npos;
  if (pattern.find(kAccountMark) < authority_end && !is_label) return std::nullopt;
  return parse_web_url(with_account(pattern, url_escaped(account)));
}

bool posts_json(const Site& site) {
  for (const auto& [name, value] : site.headers) {
    if (ascii_lower(name) == "content-type") return ascii_lower(value).find("json") != std::string::npos;
  }
  return with_account(site.post_body, "").find_first_of("{[") == 0;
}

std::string json_escaped(std::string_view text) {
  std::string quoted;
  append_json_string(quoted, text);
  return quoted.substr(1, quoted.size() - 2);
}

Site parse_site(const Document& entry, const ActorOptions& fields) {
  const auto optional_text = [&](std::string_view key) {
    const auto* value = entry.if_contains(key);
    if (value != nullptr && !value->is_null() && !value->is_string()) fields.refuse(key, "a string");
    return std::string(string_at(entry, key));
  };
  const auto sign = [&](std::string_view code_key, std::string_view text_key) {
    if (!entry.contains(text_key)) fields.refuse(text_key, "given");
    return SiteSign{fields.whole(code_key, 0, 100, 999), optional_text(text_key)};
  };
  Site site{.name = fields.word("name"),
            .uri_check = fields.word("uri_check"),
            .uri_pretty = optional_text("uri_pretty"),
            .post_body = optional_text("post_body"),
            .strip_bad_char = optional_text("strip_bad_char"),
            .exists = sign("e_code", "e_string"),
            .missing = sign("m_code", "m_string")};
  if (entry.contains("headers") && !entry.at("headers").is_object()) fields.refuse("headers", "an object");
  for (const auto& header : object_at(entry, "headers")) {
    const auto* value = header.value().if_string();
    if (value == nullptr || !is_one_line(*value) || !is_one_line(header.key()))
      fields.refuse("headers", "strings of one line");
    site.headers.emplace(header.key(), *value);
  }
  const auto sample = url_for_account(site.uri_check, "account");
  if (!sample) fields.refuse("uri_check", "an http or https URL");
  site.host = sample->host.name;
  if (!has_account_mark(site.uri_check) && !has_account_mark(site.post_body))
    fields.refuse("uri_check", "a URL that holds {account}, unless post_body does");
  return site;
}

}  // namespace

std::vector<Site> parse_site_list(const Document& list) {
  const ActorOptions top(list, "the site list");
  std::vector<Site> sites;
  std::set<std::string> names;
  std::size_t place = 0;
  for (const auto& value : array_at(list, "sites")) {
    if (!value.is_object()) top.refuse("sites", "a list of objects");
    const Document& entry = value.get_object();
    const ActorOptions fields(entry,
                              fmt::format("site {} ({})", ++place, printable(string_at(entry, "name"))));
    if (const auto* valid = entry.if_contains("valid"); valid != nullptr && *valid == false) continue;
    sites.push_back(parse_site(entry, fields));
    if (!names.insert(sites.back().name).second) fields.refuse("name", "unlike that of any other site");
  }
  if (sites.empty()) top.refuse("sites", "a list with at least one valid site");
  return sites;
}

std::vector<Site> read_site_list(const std::string& path) {
  const std::ifstream file(path);
  std::ostringstream content;
  if (!(content << file.rdbuf()))
    throw UsageError(fmt::format("the site list {} is empty or cannot be read", path));
  try {
    return parse_site_list(parse_object(content.str()));
  } catch (const std::runtime_error& error) {
    throw UsageError(fmt::format("{}: {}", path, error.what()));
  }
}

std::optional<SiteQuestion> question_for(const Site& site, std::string_view name) {
  std::string account = without_characters(std::string(name), site.strip_bad_char);
  // No escape keeps "." and ".." from meaning a folder, or a line break from ending a header.
  if (account.find_first_not_of('.') == std::string::npos || !is_one_line(account)) return std::nullopt;
  auto url = url_for_account(site.uri_check, account);
  if (!url) return std::nullopt;
  std::string page = url_for_account(site.uri_pretty, account).value_or(*url).text;

  WebRequest request{.url = std::move(*url)};
  for (const auto& [key, value] : site.headers)
    request.headers.push_back(key + ": " + with_account(value, url_escaped(account)));
  if (!site.post_body.empty())
    request.body =
        with_account(site.post_body, posts_json(site) ? json_escaped(account) : url_escaped(account));
  return SiteQuestion{std::move(account), std::move(request), std::move(page)};
}

}  // namespace starflow
