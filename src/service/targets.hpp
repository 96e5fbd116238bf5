#pragma once

#include <vector>

#include "graph/listing.hpp"
#include "items/item.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// As a target's `delay` has it: a whole number, if it can be.
json::value seconds_value(Millis span);

/// A flat target, as the command line and target lists make them. `every` of zero makes a one-shot.
/// With no `dataset`, it is left for `give_datasets`.
Document make_target(std::string_view actor, std::string_view subject, std::string_view dataset, Millis every,
                     Millis now);

/// To those of these targets that have none: that of the stored document that each names, or else the
/// default.
void give_datasets(const Env& env, const std::vector<Item*>& targets);

/// Stored targets, of one actor if that is not empty.
Listing list_targets(const Env& env, const std::string& actor, const Paging& paging);
/// Gives each target that has a schedule the time of its next firing, as "_next".
void add_next_firings(const Env& env, json::array& targets);
/// Soonest first: {"id", "actor", "target", "dataset", "every", "next", "last_trace", "report_changes"}.
Listing list_schedules(const Env& env, const Paging& paging);
/// Makes a target no longer recurring. The document stays, as the root of what it found.
void stop_target(const Env& env, const std::string& id, const std::string& key_name = {});
/// Takes {"every", "report_changes"}, either of which may be left out, and gives both with "id".
Document change_schedule(const Env& env, const std::string& id, const Document& request,
                         const std::string& key_name = {});

/// For one-shot targets that came without an id: gives each the id of an identical one that an earlier `run`
/// left unfinished, if there is one, and else remembers its own.
void take_up_unfinished(const Env& env, const std::vector<Item*>& targets);

}  // namespace starflow
