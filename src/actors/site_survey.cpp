#include "actors/site_survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <list>

#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostRequestsInFlight = 16;
constexpr int kMostRetriesAfterHold = 2;
constexpr std::chrono::seconds kFirstHold{1};
constexpr std::chrono::seconds kLongestHold = std::chrono::hours(24);
constexpr std::chrono::milliseconds kSurveyTick{20};

class Survey {
 public:
  Survey(const Context& step, const SurveyLimits& limits, HostPacer& pacer, Memo<SiteManner>& manners)
      : step_(step),
        pacer_(pacer),
        manners_(manners),
        deadline_(now() + limits.time_limit),
        client_(within_scope(limits.rules)) {}

  void add(const Site& site, std::string_view name) {
    Check& check = checks_.emplace_back(Check{{&site, question_for(site, name)}});
    if (!check.verdict.question) return check.end(Kind::skipped, "the name does not fit its URL");
    check.request = check.verdict.question->request;
    check.first_host = check.request.url.host.name;
    if (!step_.in_scope(check.first_host)) return check.end(Kind::skipped, "out of scope");
    waiting_.push_back(checks_.size() - 1);
  }

  std::vector<SiteVerdict> run() {
    while ((!waiting_.empty() || client_.in_flight() > 0) && now() < deadline_) {
      if (step_.stop_requested()) throw Failure::retryable("stopped before every site had answered");
      waiting_.remove_if([this](std::size_t place) { return take_turn(place); });
      for (const auto& reply : client_.collect(kSurveyTick)) judge(reply);
    }
    std::vector<SiteVerdict> verdicts;
    for (auto& check : checks_) {
      if (check.verdict.kind == Kind::open)
        check.end(Kind::failed_for_now, "no answer within the actor's timeout");
      if (check.control_of) conclude(checks_[*check.control_of], check);
    }
    for (auto& check : checks_) {
      if (!check.control_of) verdicts.push_back(std::move(check.verdict));
    }
    return verdicts;
  }

 private:
  using Kind = SiteVerdict::Kind;

  struct Check {
    SiteVerdict verdict;
    WebRequest request;
    std::string first_host;
    int redirects = 0;
    int holds = 0;
    bool has_no_host = false;
    /// It asks about a name that nobody has, to see whether that other check can be believed.
    std::optional<std::size_t> control_of;

    void end(Kind kind, std::string reason = {}) {
      verdict.kind = kind;
      verdict.reason = std::move(reason);
    }
  };

  static HostPacer::Time now() { return std::chrono::steady_clock::now(); }

  WebClient::Rules within_scope(WebClient::Rules rules) const {
    rules.objection = [this, first = rules.objection](const Host& address) {
      const std::string objection = first(address);
      return objection.empty() && !step_.in_scope(address.name) ? address.name + " is out of scope"
                                                                : objection;
    };
    return rules;
  }

  // Where the name is a subdomain, each name would otherwise be a host with a rate of its own.
  static std::string paced_host(const Check& check) {
    const std::string& host = check.request.url.host.name;
    return host == check.first_host ? check.verdict.site->host : host;
  }

  // False if it has to wait on.
  bool take_turn(std::size_t place) {
    if (client_.in_flight() >= kMostRequestsInFlight) return false;
    Check& check = checks_[place];
    const auto moment = now();
    const auto turn = pacer_.take_turn(paced_host(check), moment);
    if (turn == moment) {
      client_.start(place, check.request);
    } else if (turn >= deadline_) {
      check.end(Kind::failed_for_now,
                "its rate limit or Retry-After allows no request within the actor's timeout");
    }
    return turn == moment || turn >= deadline_;
  }

  void judge(const WebReply& reply) {
    Check& check = checks_[reply.tag];
    const Site& site = *check.verdict.site;
    check.has_no_host = reply.has_no_host;
    if (!reply.failure.empty())
      return check.end(reply.may_pass ? Kind::failed_for_now : Kind::failed, reply.failure);
    if (reply.status == 429 || (reply.status == 503 && reply.retry_after.count() > 0))
      return hold(check, reply);
    const bool exists = site.exists.shown_by(reply);
    const bool missing = site.missing.shown_by(reply);
    // Every page holds an empty text, so the other one decides.
    if (exists && missing && site.exists.text.empty() == site.missing.text.empty())
      return check.end(Kind::unclear, "its reply matches both e_code and e_string, and m_code and m_string");
    if (exists && !(missing && site.exists.text.empty())) return confirm(reply.tag);
    if (missing) return check.end(Kind::missing);
    if (!reply.location.empty()) return follow(check, reply);
    if (reply.status >= 500 || reply.status == 408)
      return check.end(Kind::failed_for_now, fmt::format("status {}", reply.status));
    check.end(Kind::failed,
              fmt::format("its reply, with status {}, matches neither e_code and e_string nor m_code and "
                          "m_string{}",
                          reply.status, reply.cut ? " within max_reply_bytes" : ""));
  }

  void confirm(std::size_t place) {
    Check& check = checks_[place];
    check.end(Kind::exists);
    if (check.control_of) return;
    if (const auto manner = manners_.find(check.verdict.site->name)) return doubt(check, *manner);
    add(*check.verdict.site, unused_name());
    checks_.back().control_of = place;
  }

  void conclude(Check& check, const Check& control) {
    // Where each name is a subdomain, one that nobody has may not resolve.
    const bool is_absent = control.has_no_host && control.first_host != check.first_host;
    const Kind kind = is_absent ? Kind::missing : control.verdict.kind;
    if (kind == Kind::failed_for_now || kind == Kind::skipped) {
      return check.end(kind == Kind::skipped ? Kind::unclear : kind,
                       "it could not be checked with a random name: " + control.verdict.reason);
    }
    SiteManner manner = SiteManner::tells_apart;
    if (kind == Kind::exists)
      manner = control.redirects > 0 ? SiteManner::redirects_to_exists : SiteManner::always_exists;
    manners_.keep(check.verdict.site->name, manner);
    doubt(check, manner);
  }

  static void doubt(Check& check, SiteManner manner) {
    if (manner == SiteManner::always_exists)
      check.end(Kind::unclear, "it says that a random name exists too");
    if (manner == SiteManner::redirects_to_exists && check.redirects > 0)
      check.end(Kind::unclear, "it redirects to a page that holds e_string, as it does for a random name");
  }

  void hold(Check& check, const WebReply& reply) {
    const auto span = reply.retry_after.count() > 0 ? reply.retry_after : kFirstHold * (1 << check.holds);
    pacer_.hold(paced_host(check), now() + std::min(span, kLongestHold));
    if (++check.holds > kMostRetriesAfterHold)
      return check.end(Kind::failed_for_now, fmt::format("status {}, {} times", reply.status, check.holds));
    waiting_.push_back(reply.tag);
  }

  void follow(Check& check, const WebReply& reply) {
    auto url = parse_web_url(reply.location);
    if (!url || !step_.in_scope(url->host.name)) {
      return check.end(Kind::failed, fmt::format("it redirects to {}, which is {}", printable(reply.location),
                                                 url ? "out of scope" : "no http or https URL"));
    }
    if (++check.redirects > kMostRedirects) return check.end(Kind::failed, "too many redirects");
    check.request = redirected(std::move(check.request), std::move(*url), reply.status);
    waiting_.push_back(reply.tag);
  }

  const Context& step_;
  HostPacer& pacer_;
  Memo<SiteManner>& manners_;
  HostPacer::Time deadline_;
  WebClient client_;
  std::deque<Check> checks_;
  std::list<std::size_t> waiting_;
};

}  // namespace

std::vector<SiteVerdict> survey_sites(const Context& step, const std::vector<Site>& sites,
                                      std::string_view name, const SurveyLimits& limits, HostPacer& pacer,
                                      Memo<SiteManner>& manners) {
  Survey survey(step, limits, pacer, manners);
  for (const auto& site : sites) survey.add(site, name);
  return survey.run();
}

}  // namespace starflow
