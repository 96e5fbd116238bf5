// Trying an actor on the web with no network.
#pragma once

#include <filesystem>

#include "hosts/inquiry.hpp"
#include "ports/local_actor.hpp"

namespace starflow {

/// A body alone, which counts as status 200, or a whole response as `curl -i` saves it. Throws UsageError.
WebReply read_saved_reply(const std::filesystem::path& path);

/// An instance of the actor whose requests, in each step, get `replies` in their order. It ends at the first
/// for which there is none. `asked` hears of each, and whether it is answered. Throws UsageError.
std::unique_ptr<Actor> with_saved_replies(const LocalActor& actor, std::vector<WebReply> replies,
                                          std::function<void(const WebRequest&, bool answered)> asked);

}  // namespace starflow
