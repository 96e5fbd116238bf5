// The operator's list of sites, in the WhatsMyName format.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "net/web_client.hpp"
#include "starflow/document.hpp"

namespace starflow {

/// A reply that a site is known to give.
struct SiteSign {
  int status = 0;
  std::string text;

  bool shown_by(const WebReply& reply) const {
    return reply.status == status && reply.body.find(text) != std::string::npos;
  }
};

struct Site {
  std::string name;
  std::string uri_check;
  std::string uri_pretty;
  std::string post_body;
  std::map<std::string, std::string> headers;
  std::string strip_bad_char;
  SiteSign exists;
  SiteSign missing;
  /// Of uri_check, the same for every account.
  std::string host;
};

/// Leaves out those marked `"valid": false`. Both throw UsageError, naming the site at fault.
std::vector<Site> parse_site_list(const Document& list);
std::vector<Site> read_site_list(const std::string& path);

/// How to ask one site about one name.
struct SiteQuestion {
  /// Without the characters that the site does not take.
  std::string account;
  WebRequest request;
  /// For people to open.
  std::string page;
};

/// Nothing if the name cannot go where the site wants it, such as one with a dot in a subdomain.
std::optional<SiteQuestion> question_for(const Site& site, std::string_view name);

}  // namespace starflow
