#include "actors/rdap.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "actors/rdap_records.hpp"
#include "formats/reader.hpp"
#include "hosts/inquiry.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "net/web_options.hpp"

namespace starflow {
namespace {

constexpr Millis kBootstrapLasts = 86'400'000;
// So that a thousand subdomains are one request.
constexpr Millis kDomainRecordLasts = 600'000;

std::string as_base(const Url& url) { return url.text.ends_with('/') ? url.text : url.text + '/'; }

struct Registries final : WebService {
  explicit Registries(const ActorOptions& options)
      : WebService(web_rules(options, 4 << 20)),
        base_url(options.has("base_url") ? as_base(url_option(options, "base_url")) : ""),
        bootstrap_url(options.has("bootstrap_url") ? as_base(url_option(options, "bootstrap_url"))
                                                   : "https://data.iana.org/rdap/") {
    if (!options.has("bootstrap")) return;
    for (const std::string name : {"dns.json", "ipv4.json", "ipv6.json", "asn.json"}) {
      const auto path = std::filesystem::path(options.word("bootstrap")) / name;
      try {
        files[name] = parse_object(without_bom(read_small_file(path)));
      } catch (const Invalid& error) {
        throw UsageError(fmt::format("{} is no bootstrap file: {}", path.string(), error.what()));
      }
    }
  }

  std::unique_ptr<Inquiry> begin(Context& step) override;

  std::string base_url;
  std::string bootstrap_url;
  std::map<std::string, Document, std::less<>> files;
};

class RdapInquiry final : public Inquiry {
 public:
  RdapInquiry(const Registries& registries, Context& step)
      : lookup_(step),
        value_(lookup_.value_among({IndicatorType::domain, IndicatorType::host, IndicatorType::network})) {
    if (value_.type == IndicatorType::domain) value_.key = registered_domain(value_.key, true);
    if (value_.key.empty()) {
      give_up("it is a suffix, and nobody's registered domain");
    } else if (!registries.base_url.empty()) {
      ask_registry(registries.base_url);
    } else if (const auto file = registries.files.find(bootstrap_file_for(value_));
               file != registries.files.end()) {
      ask_registry(registry_for(value_, file->second));
    } else {
      ask(registries.bootstrap_url + std::string(bootstrap_file_for(value_)), kBootstrapLasts);
    }
  }

  std::optional<Question> next() override { return std::exchange(question_, std::nullopt); }

  void take(const WebReply& reply) override {
    require_reply(reply);
    if (has_registry_ && reply.status == 404) return give_up("its registry has no record of it");
    if (has_registry_ && reply.status == 501) return give_up("its registry does not answer such questions");
    require_success(reply);
    const json::value content = json_in(reply);
    if (!content.is_object() || content.get_object().contains("errorCode") ||
        (!has_registry_ && !content.get_object().contains("services")))
      throw Failure::retryable(fmt::format("the reply is no {}; it has {}",
                                           has_registry_ ? "RDAP record" : "bootstrap file",
                                           describe_reply(reply)));
    has_registry_ ? report_rdap(lookup_, value_, content.get_object())
                  : ask_registry(registry_for(value_, content.get_object()));
  }

 private:
  void ask(const std::string& text, Millis reusable_for) {
    auto url = parse_web_url(text);
    if (!url)
      throw Failure::permanent(
          fmt::format("the registry's address {} is no http or https URL", printable(text)));
    question_ = {.request = {std::move(*url), {"Accept: application/rdap+json, application/json"}},
                 .reusable_for = reusable_for};
  }

  void ask_registry(const std::string& base) {
    if (base.empty()) return give_up("the bootstrap files name no registry for it");
    has_registry_ = true;
    const bool may_reuse = value_.type == IndicatorType::domain && !is_target(lookup_.step().input());
    ask(base + rdap_path_for(value_), may_reuse ? kDomainRecordLasts : 0);
  }

  void give_up(std::string_view why) const { lookup_.step().event("no-record", json::string(why)); }

  Lookup lookup_;
  Indicator value_;
  std::optional<Question> question_;
  bool has_registry_ = false;
};

std::unique_ptr<Inquiry> Registries::begin(Context& step) {
  return std::make_unique<RdapInquiry>(*this, step);
}

}  // namespace

LocalActor rdap() {
  LocalActor actor(
      {.name = "rdap", .on = {"new.domain", "new.host", "new.network"}, .enabled = false, .concurrency = 4},
      Contacts::third_party);
  const auto open = [](const Document& values, const std::string& /*key*/) {
    const ActorOptions options(values, "rdap");
    options.allow_only(with_web_options({"base_url", "bootstrap", "bootstrap_url"}));
    return std::make_unique<Registries>(options);
  };
  actor.web = {.open = open, .may_cache = true};
  actor.is_on_the_web = true;
  actor.path_options = {"bootstrap"};
  return actor;
}

}  // namespace starflow
