// Asking every site about one name, within the limits of rate, time, scope and address.
#pragma once

#include "actors/host_pacer.hpp"
#include "actors/memo.hpp"
#include "actors/site_list.hpp"
#include "starflow/actor.hpp"

namespace starflow {

struct SurveyLimits {
  WebClient::Rules rules;
  std::chrono::milliseconds time_limit;
};

/// What a site makes of a name that nobody has.
enum class SiteManner { tells_apart, always_exists, redirects_to_exists };

struct SiteVerdict {
  enum class Kind { open, exists, missing, unclear, skipped, failed, failed_for_now };

  const Site* site;
  /// Absent only if the site was skipped.
  std::optional<SiteQuestion> question;
  Kind kind = Kind::open;
  /// Why it is unclear, was skipped or failed.
  std::string reason;
};

/// One verdict for each site, none of them open. Throws a Failure if the step is asked to stop.
std::vector<SiteVerdict> survey_sites(const Context& step, const std::vector<Site>& sites,
                                      std::string_view name, const SurveyLimits& limits, HostPacer& pacer,
                                      Memo<SiteManner>& manners);

}  // namespace starflow
