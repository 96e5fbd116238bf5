#pragma once

#include "model/quota.hpp"
#include "model/tlp.hpp"
#include "starflow/actor.hpp"

namespace starflow {

class WebService;

/// Who can tell that an actor has run.
enum class Contacts { unknown, nobody, third_party, subject };
inline constexpr std::array<std::string_view, 4> kContactsNames = {"unknown", "nobody", "third-party",
                                                                   "subject"};

enum class KeyNeed { none, optional, required };
inline constexpr std::array<std::string_view, 3> kKeyNeedNames = {"none", "optional", "required"};

/// What makes an actor one that asks over HTTP, and holds no thread while it waits.
struct WebKind {
  /// In place of the definition's `create`. `key` is empty if there is none.
  std::function<std::unique_ptr<WebService>(const Document& options, const std::string& key)> open;
  KeyNeed key = KeyNeed::none;
  /// Else its quotas and rate count steps.
  bool pays_for_each_request = false;
  bool may_cache = false;
  /// How long a stored reply stands in for a request. Zero for not at all.
  Millis cache = 0;
};

/// An actor with all that the config can say of it. Plugins fix the layout of ActorDefinition, so what is
/// newer is here.
struct LocalActor : ActorDefinition {
  // NOLINTNEXTLINE(google-explicit-constructor): a definition is an actor that has said nothing more
  LocalActor(ActorDefinition definition, Contacts whom = Contacts::unknown)
      : ActorDefinition(std::move(definition)), contacts(whom) {}

  Contacts contacts;
  /// The strictest marking that it may be shown, if it may tell a third party.
  std::string max_tlp{kShareableTlp};
  std::vector<Quota> quotas;
  /// How long its answer on an input stands. Zero is for ever.
  Millis refresh = 0;
  std::optional<WebKind> web;
  /// It takes the options of net/web_options.hpp, as `account-verifier` does too.
  bool is_on_the_web = false;
  /// The options that name files, which are found from the config file's folder.
  std::vector<std::string_view> path_options;
  /// For a process actor: starts its program with no step, and throws why that fails.
  std::function<void()> try_starting;
  /// For `known-benign`: gives, for its options, the test of Settings::is_kept_off.
  std::function<std::function<bool(const Document&)>(const Document& options)> keeps_others_off;
};

}  // namespace starflow
