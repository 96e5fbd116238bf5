#include "actors/account_verifier.hpp"

#include <fmt/core.h>

#include "actors/shared_state.hpp"
#include "actors/site_survey.hpp"
#include "model/actor_options.hpp"
#include "model/json.hpp"
#include "model/lookup.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "net/web_options.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostAccountBytes = 256;

std::string account_name_of(const Context& step) {
  const Document& source = subject_of(step);
  std::string_view name = text(source, is_target(source) ? "target" : "username");
  if (name.empty()) name = text(source, "name");
  if (name.empty() || name.size() > kMostAccountBytes)
    throw Failure::permanent(fmt::format("the input needs a name of 1 to {} bytes", kMostAccountBytes));
  return std::string(name);
}

void emit_account(Context& step, const Site& site, const SiteQuestion& question) {
  step.emit({{"dtype", "user"},
             {"name", question.account},
             {"platform", site.name},
             {"url", question.page},
             {"candidate", false},
             {"note", "This name exists on this site. Whose account it is has not been established."}},
            {.key = url_escaped(question.account) + '@' + site.name, .predicate = "account-of"});
}

void report_verdicts(Context& step, const std::vector<SiteVerdict>& verdicts) {
  using Kind = SiteVerdict::Kind;
  std::vector<std::string> skipped;
  std::vector<std::string> passing;
  for (const auto& [site, question, kind, reason] : verdicts) {
    const std::string line = site->name + ": " + reason;
    if (kind == Kind::exists && question) emit_account(step, *site, *question);
    if (kind == Kind::failed || kind == Kind::failed_for_now) step.event("site-failed", json::string(line));
    if (kind == Kind::unclear) step.event("site-unclear", json::string(line));
    if (kind == Kind::failed_for_now) passing.push_back(line);
    if (kind == Kind::skipped) skipped.push_back(line);
  }
  if (!skipped.empty()) step.event("sites-skipped", json::string(printable(join(skipped, "; "), 4096)));
  if (!passing.empty() && passing.size() + skipped.size() == verdicts.size())
    throw Failure::retryable("every site failed, such as " + passing.front());
}

class AccountVerifier {
 public:
  explicit AccountVerifier(const Document& values) : AccountVerifier(checked(values)) {}

  void verify(Context& step) {
    // A step that times out keeps no results, so the slow sites are given up before that.
    SurveyLimits limits = limits_;
    limits.time_limit = std::chrono::duration_cast<std::chrono::milliseconds>(step.timeout() * 0.8);
    report_verdicts(step, survey_sites(step, sites_, account_name_of(step), limits, pacer_, manners_));
  }

 private:
  static ActorOptions checked(const Document& values) {
    ActorOptions options(values, "account-verifier");
    options.allow_only(with_web_options({"sites", "host_rate", "request_timeout"}));
    return options;
  }

  static std::chrono::milliseconds span_in(const ActorOptions& options, std::string_view key,
                                           double fallback) {
    return std::chrono::milliseconds(seconds_to_millis(options.number(key, fallback, 0.01, 86400)));
  }

  explicit AccountVerifier(const ActorOptions& options)
      : limits_{web_rules(options, 1 << 20)},
        pacer_(std::chrono::nanoseconds(
            static_cast<std::int64_t>(1e9 / options.number("host_rate", 4, 0.001, 1e6)))),
        sites_(read_site_list(options.word("sites"))) {
    limits_.rules.timeout = span_in(options, "request_timeout", 10);
  }

  SurveyLimits limits_;
  HostPacer pacer_;
  Memo<SiteManner> manners_;
  const std::vector<Site> sites_;
};

}  // namespace

ActorDefinition account_verifier() {
  const auto create = [shared = std::make_shared<SharedState<AccountVerifier>>()](const Document& options) {
    return from_function(
        [verifier = shared->for_options(options)](Context& step) { verifier->verify(step); })(options);
  };
  const auto is_candidate = [](const Document& user) {
    const auto* mark = field(user, "candidate");
    return mark != nullptr && *mark == true;
  };
  return {.name = "account-verifier",
          .create = create,
          .on = {"new.user"},
          .where = is_candidate,
          .enabled = false,
          .concurrency = 4,
          .timeout = std::chrono::seconds(300)};
}

}  // namespace starflow
