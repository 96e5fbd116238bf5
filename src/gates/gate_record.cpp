#include "gates/gate_record.hpp"

#include <fmt/core.h>

#include "model/fields.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

// Another server's clock may be ahead. A period that starts later than this was counted before a jump.
constexpr Millis kMostClockSkew = 300'000;
// What is charged in a period's last moment would reach the service in the next.
constexpr Millis kLastMoment = 1000;

std::string gate_id(const std::string& actor) { return "gate-" + actor; }

GateRecord::Use use_at(const GateRecord& gate, Period period, Millis now) {
  const GateRecord::Use& stored = gate.uses.at(static_cast<std::size_t>(period));
  const Millis start = start_of(period, now);
  return stored.start >= start && stored.start <= now + kMostClockSkew ? stored : GateRecord::Use{start};
}

}  // namespace

std::int64_t GateRecord::used(Period period, Millis now) const { return use_at(*this, period, now).count; }

std::int64_t GateRecord::room(Millis now) const {
  std::int64_t least = hold(now) ? 0 : INT64_MAX;
  for (const Quota& quota : quotas) least = std::min(least, quota.limit - used(quota.period, now));
  return std::max<std::int64_t>(least, 0);
}

std::optional<Hold> GateRecord::hold(Millis now) const {
  std::optional<Hold> longest;
  if (pause.until > now) longest = pause;
  for (const Quota& quota : quotas) {
    const Use use = use_at(*this, quota.period, now);
    const Millis end = end_of(quota.period, use.start);
    const bool is_used_up = use.count >= quota.limit;
    if ((!is_used_up && end - now > kLastMoment) || (longest && longest->until >= end)) continue;
    longest = {std::string(hold::kQuota),
               fmt::format("its quota of {} is {}", quota.text(), is_used_up ? "used up" : "about to renew"),
               end};
  }
  return longest;
}

void GateRecord::charge(Millis now) {
  for (std::size_t period = 0; period < uses.size(); ++period)
    ++(uses.at(period) = use_at(*this, static_cast<Period>(period), now)).count;
}

Record GateRecord::to_record() const {
  FieldWriter out;
  out("quotas", map_to(quotas, &Quota::text));
  for (std::size_t period = 0; period < uses.size(); ++period)
    out(kPeriodNames.at(period),
        Document{{"start", uses.at(period).start}, {"count", uses.at(period).count}});
  out("reason", pause.reason);
  out("message", pause.message);
  out("until", pause.until);
  return {gate_id(actor), rev, std::move(out.body)};
}

std::vector<GateRecord> load_gates(Store& store, const std::vector<std::string>& actors) {
  const auto records = get_records(store, Table::marks, map_to(actors, gate_id));
  return map_to(records, [actor = actors.begin()](const std::optional<Record>& record) mutable {
    GateRecord gate{*actor++};
    if (!record) return gate;
    const Document& body = record->body;
    gate.rev = record->rev;
    for (const auto& text : array_at(body, "quotas")) {
      if (const auto quota = Quota::parse(text.as_string())) gate.quotas.push_back(*quota);
    }
    for (std::size_t period = 0; period < gate.uses.size(); ++period) {
      const Document& use = object_at(body, kPeriodNames.at(period));
      gate.uses.at(period) = {integer_at(use, "start"), integer_at(use, "count")};
    }
    gate.pause = {text_at(body, "reason"), text_at(body, "message"), integer_at(body, "until")};
    return gate;
  });
}

Document describe_hold(const Hold& hold) {
  // Times are shown in whole seconds, and it must not read as over too early.
  return {{"reason", hold.reason}, {"message", hold.message}, {"until", format_time(hold.until + 999)}};
}

}  // namespace starflow
