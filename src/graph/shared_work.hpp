// What a trace comes to through the steps that it shares. Every view of a trace reads it from here.
#pragma once

#include <map>
#include <memory>

#include "pipeline/records/step.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow {

struct SharedStep {
  /// Of the other trace's step: the one that does the work, or else the one that did not either.
  std::string id;
  /// As the sharing trace has come to it.
  std::int64_t depth = 0;
  std::string parent_id;
  /// The sharing trace's guard, if one ends its way here.
  std::string_view stop;
};

/// Each keyed by a hash, which gives the pages their order and their cursors.
struct SharedWork {
  /// By claim id.
  std::map<std::string, SharedStep> steps;
  /// The ids of what they derived or updated, relations too.
  std::map<std::string, std::string> documents;
};

bool shares_work(const Env& env, const Trace& trace);

/// With `for_next_page` it may be as it was for the page before, since to walk it costs as much as all pages.
std::shared_ptr<const SharedWork> shared_work(const Env& env, const Trace& trace, bool for_next_page);

template <class Value>
struct SharedPage {
  std::vector<Value> values;
  std::string next;
};

template <class Value>
SharedPage<Value> page_of(const std::map<std::string, Value>& all, const std::string& after,
                          std::size_t limit) {
  SharedPage<Value> page;
  for (auto entry = all.upper_bound(after); entry != all.end() && page.values.size() < limit;) {
    page.values.push_back(entry->second);
    page.next = entry->first;
    if (++entry == all.end()) page.next.clear();
  }
  return page;
}

}  // namespace starflow
