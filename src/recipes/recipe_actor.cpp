#include <fmt/core.h>

#include <charconv>

#include "model/actor_keys.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "net/web_options.hpp"
#include "ports/log.hpp"
#include "recipes/harvest.hpp"
#include "recipes/recipe_request.hpp"

namespace starflow {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kNarrowKinds = {{{"ipv4", "host"},
                                                                                        {"ipv6", "host"},
                                                                                        {"md5", "file"},
                                                                                        {"sha1", "file"},
                                                                                        {"sha256", "file"},
                                                                                        {"sha512", "file"},
                                                                                        {"asn", "network"}}};

bool has_status(const ReplySign& sign, const WebReply& reply) {
  return std::ranges::count(sign.statuses, reply.status) > 0;
}

bool has_value(const ReplySign& sign, const json::value& reply) {
  return !sign.values.empty() && std::ranges::any_of(sign.field.in(reply), [&](const json::value* found) {
    return std::ranges::any_of(sign.values,
                               [&](const json::value& value) { return same_value(*found, value); });
  });
}

// So that paths serve for text too. A last line that stands apart is where some services say how to go on.
json::value parts_of_text(std::string_view text) {
  Document parts{{"text", text}};
  json::array lines;
  bool stands_apart = false;
  for (std::string_view rest = without_bom(text), before; !rest.empty();) {
    const std::string_view line = trimmed(take_until(rest, '\n'), " \t\r");
    if (!line.empty()) stands_apart = before.empty() && !lines.empty(), lines.emplace_back(line);
    before = line;
  }
  parts["lines"] = lines;
  if (stands_apart) parts["trailer"] = lines.back(), lines.pop_back();
  parts["rows"] = std::move(lines);
  return parts;
}

struct RecipeService final : WebService {
  RecipeService(std::shared_ptr<const Recipe> read, const ActorOptions& options, std::string own_name,
                std::string own_key)
      : WebService(web_rules(options, 16 << 20)),
        recipe(std::move(read)),
        name(std::move(own_name)),
        key(std::move(own_key)),
        base_url(options.has("base_url") ? url_option(options, "base_url").text : recipe->base_url),
        max_pages(options.whole("max_pages", 50, 1, 10'000)) {
    if (base_url.ends_with('/')) base_url.pop_back();
    if (base_url.find_first_of("?#") != std::string::npos) options.refuse("base_url", "a URL with no query");
    const auto needs_base = [](const RecipeRequest& request) { return request.url.head().starts_with('/'); };
    if (base_url.empty() && std::ranges::any_of(recipe->requests, needs_base))
      options.refuse("base_url", "given, since its recipe has none");
    if (options.has("base_url") && std::ranges::none_of(recipe->requests, needs_base))
      options.refuse("base_url", "left out, since its recipe has whole URLs");
  }

  std::unique_ptr<Inquiry> begin(Context& step) override;

  std::shared_ptr<const Recipe> recipe;
  std::string name;
  std::string key;
  std::string base_url;
  int max_pages;
};

class RecipeInquiry final : public Inquiry {
 public:
  RecipeInquiry(const RecipeService& service, Context& step) : service_(service), step_(step), lookup_(step) {
    for (const RecipeRequest& request : service.recipe->requests) {
      if (std::ranges::any_of(request.takes, [&](const std::string& kind) { return is_about(kind); }))
        left_.push_back(&request);
    }
    // An address of the other family, say, came only because subscriptions go by dtype.
    if (left_.empty() && (!lookup_.value() || is_target(step.input()))) refuse_subject();
  }

  std::optional<Question> next() override {
    // What would be left out is not paid for.
    if (lookup_.is_full()) return std::nullopt;
    if (following_) return asked_ = *std::exchange(following_, std::nullopt);
    if (left_.empty()) return std::nullopt;
    request_ = left_.front();
    left_.erase(left_.begin());
    pages_ = 1;
    seen_.clear();
    const auto first = request_->pages ? request_->pages->first_number : std::nullopt;
    return asked_ = question_for(first ? json::value(*first) : json::value());
  }

  void take(const WebReply& reply) override {
    require_reply(reply);
    if (has_status(request_->nothing, reply)) return;
    if (has_status(request_->refused, reply)) refuse_key(reply);
    require_success(reply);
    if (reply.status == 204) return;
    const json::value content = request_->has_text_reply ? parts_of_text(reply.body) : json_in(reply);
    if (has_value(request_->nothing, content)) return;
    if (has_value(request_->refused, content)) refuse_key(reply);
    if (!request_->ok.values.empty() && !has_value(request_->ok, content))
      throw Failure::permanent("the service reports an error, with " + describe_reply(reply));
    harvest_.take(*request_, content);
    if (request_->pages) turn_page(*request_->pages, reply, content);
  }

  void finish() override { harvest_.finish(); }

 private:
  bool is_about(const std::string& kind) const {
    const Document& subject = subject_of(step_);
    if (std::ranges::count(kIndicatorDtypes, dtype_of_kind(kind)) == 0)
      return is_target(subject) || dtype_of(subject) == kind;
    const auto& value = lookup_.value();
    return value && is_of_kind(*value, kind);
  }

  [[noreturn]] void refuse_subject() const {
    std::set<std::string> kinds;
    for (const RecipeRequest& request : service_.recipe->requests)
      kinds.insert(request.takes.begin(), request.takes.end());
    const Document& subject = subject_of(step_);
    throw Failure::permanent(
        fmt::format("\"{}\" is none of what it takes: {}",
                    printable(is_target(subject) ? text(subject, "target") : id_of(subject)), join(kinds)));
  }

  [[noreturn]] void refuse_key(const WebReply& reply) const {
    throw KeyRefused(fmt::format(
        "the service {}, with {}",
        service_.key.empty() ? "wants a key in " + key_variable(service_.name) : "refuses its key",
        describe_reply(reply)));
  }

  Question question_for(json::value page) const {
    const auto& value = lookup_.value();
    const Document& subject = subject_of(step_);
    return question_from(*request_,
                         {step_, service_.base_url,
                          value ? value->key : std::string(is_target(subject) ? text(subject, "target") : ""),
                          service_.key, std::move(page)});
  }

  std::optional<Question> page_after(const PageRule& rule, const WebReply& reply,
                                     const json::value& content) {
    if (rule.items && std::ssize(rule.items->in(content)) < rule.size) return std::nullopt;
    if (rule.first_number) {
      const std::int64_t number = *rule.first_number + pages_;
      const std::string last = rule.last_number ? join(rule.last_number->texts_in(content)) : "";
      std::int64_t last_number = 0;
      std::from_chars(last.data(), last.data() + last.size(), last_number);
      return rule.last_number && number > last_number ? std::nullopt : std::optional(question_for(number));
    }
    const auto& path = rule.cursor ? rule.cursor : rule.link;
    const std::string onward = path ? join(path->texts_in(content), ",") : reply.next_link;
    // One that comes again would lead round and round.
    if (onward.empty() || !seen_.insert(onward).second) return std::nullopt;
    if (rule.cursor) return question_for(json::string(onward));
    Question question = asked_;
    question.request = led_on(asked_.request, onward, 307, service_.key);
    return question;
  }

  void turn_page(const PageRule& rule, const WebReply& reply, const json::value& content) {
    following_ = page_after(rule, reply, content);
    if (!following_ || pages_++ < service_.max_pages) return;
    following_.reset();
    const std::string message =
        fmt::format("it has more than the {} pages that the option max_pages allows", service_.max_pages);
    step_.event("pages-left", json::string(message));
    log::warning(fmt::format("actor {} on {}: {}", service_.name, id_of(step_.input()), message));
  }

  const RecipeService& service_;
  Context& step_;
  Lookup lookup_;
  Harvest harvest_{lookup_};
  std::vector<const RecipeRequest*> left_;
  const RecipeRequest* request_ = nullptr;
  Question asked_;
  std::optional<Question> following_;
  int pages_ = 0;
  std::set<std::string> seen_;
};

std::unique_ptr<Inquiry> RecipeService::begin(Context& step) {
  return std::make_unique<RecipeInquiry>(*this, step);
}

}  // namespace

std::string_view dtype_of_kind(std::string_view kind) {
  const auto* narrow = std::ranges::find(kNarrowKinds, kind, [](const auto& entry) { return entry.first; });
  return narrow == kNarrowKinds.end() ? kind : narrow->second;
}

bool is_of_kind(const Indicator& indicator, std::string_view kind) {
  if (indicator.dtype() != dtype_of_kind(kind)) return false;
  if (kind == indicator.dtype()) return true;
  if (indicator.type == IndicatorType::host)
    return (indicator.key.find(':') != std::string::npos) == (kind == "ipv6");
  return kind == "asn" ? indicator.key.starts_with("AS")
                       : string_at(indicator.to_document(), "hash_algorithm") == kind;
}

LocalActor recipe_actor(const std::string& name, Recipe recipe) {
  LocalActor actor({.name = name, .concurrency = 4}, recipe.contacts);
  for (const RecipeRequest& request : recipe.requests) {
    for (const std::string& kind : request.takes) {
      const std::string topic = fmt::format("new.{}", dtype_of_kind(kind));
      if (std::ranges::count(actor.on, topic) == 0) actor.on.push_back(topic);
    }
  }
  const KeyNeed need = recipe.key;
  const auto open = [name, need, shared = std::make_shared<const Recipe>(std::move(recipe))](
                        const Document& values, const std::string& key) {
    const ActorOptions options(values, name);
    auto known = with_web_options({"base_url", "max_pages"});
    if (need != KeyNeed::none) known.emplace_back("key_file");
    options.allow_only(known);
    return std::make_unique<RecipeService>(shared, options, name, key);
  };
  actor.web = {.open = open, .key = need, .pays_for_each_request = true, .may_cache = true};
  actor.is_on_the_web = true;
  return actor;
}

}  // namespace starflow
