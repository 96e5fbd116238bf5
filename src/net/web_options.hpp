#pragma once

#include "model/actor_options.hpp"
#include "net/web_client.hpp"

namespace starflow {

/// The options that every actor on the web takes, after `own`.
std::vector<std::string_view> with_web_options(std::vector<std::string_view> own);

/// By those options. The time-out is left for the caller to set. Throws UsageError.
WebClient::Rules web_rules(const ActorOptions& options, int usual_reply_bytes);

/// An option that is an http or https URL. Throws UsageError, without showing it, since it may hold a token.
Url url_option(const ActorOptions& options, std::string_view key);

}  // namespace starflow
