// Finding what a trace, an actor or one step has derived, to take it back.
#pragma once

#include "pipeline/operations/retraction.hpp"
#include "pipeline/records/step.hpp"

namespace starflow {

/// What another trace has reached by sharing this one's steps is kept, as that trace's.
void plan_for_trace(const Env& env, const std::string& trace_id, RetractionPlan& plan);
/// It reads the whole store.
void plan_for_actor(const Env& env, const std::string& actor, RetractionPlan& plan);
/// What their actors gave earlier for the same inputs, and these steps did not.
void plan_for_replacement(const Env& env, const std::vector<Step>& steps, RetractionPlan& plan);

/// The origins that are not void, of the documents that may rest on these.
void for_each_origin_below(const Env& env, const std::vector<std::string>& anchors,
                           const std::function<void(const OriginOf&)>& visit);

}  // namespace starflow
