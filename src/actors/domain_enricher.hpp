#pragma once

#include "model/address.hpp"
#include "starflow/actor.hpp"

namespace starflow {

/// What a `url`, a `domain`, a target, or the stored document that it has `named` is about.
/// Throws a permanent Failure if that is no domain or address.
Host host_of_input(const Document& input, const Document* named);

/// Emits a `domain` or `host`, the same whoever finds it, so that finding it again changes nothing.
std::string emit_host(Context& step, const Host& host, const std::string& predicate = {});

/// Emits the `domain` or `host` of a `url`, of an `email`, of a target, or of the stored document that a
/// target names.
void enrich_domain(Context& step);
/// The registered domain that a name lies below.
void find_parent_domain(Context& step);

}  // namespace starflow
