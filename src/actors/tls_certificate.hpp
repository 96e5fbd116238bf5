#pragma once

#include "ports/local_actor.hpp"

namespace starflow {

/// The certificate that a host presents: its names, issuer and dates.
LocalActor tls_certificate();

}  // namespace starflow
