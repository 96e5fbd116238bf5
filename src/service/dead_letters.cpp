#include "service/dead_letters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graph/graph.hpp"
#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/traces/control.hpp"
#include "ports/records.hpp"
#include "sql/temporary_set.hpp"

namespace starflow {
namespace {

constexpr std::size_t kListedBodyBytes = std::size_t{16} << 10U;
// The store has letters only in order of time, so a filter reads them all. These bound one answer's reading.
constexpr int kMostLetterPagesListed = 10;
constexpr int kMostLetterPagesCounted = 40;

bool passes(const LetterFilter& filter, const Record& letter) {
  return (filter.reason.empty() || string_at(letter.body, "reason") == filter.reason) &&
         (filter.actor.empty() || string_at(letter.body, "actor") == filter.actor);
}

// The next `query.limit` that pass, or fewer.
Page read_letters(const Env& env, const LetterFilter& filter, Query query) {
  if (filter.reason.empty() && filter.actor.empty()) return env.store.list(query);
  const std::size_t wanted = std::exchange(query.limit, kPageRecords);
  Page page;
  for (int reads = 0; reads < kMostLetterPagesListed; ++reads, query.after = page.next) {
    page = env.store.list(query);
    std::size_t needed = 0;
    for (std::size_t passed = 0; needed < page.records.size() && passed < wanted; ++needed)
      passed += passes(filter, page.records[needed]) ? 1 : 0;
    // Only the store can make the cursor for the middle of a page.
    if (needed < page.records.size()) query.limit = needed, page = env.store.list(query);
    std::erase_if(page.records, [&](const Record& letter) { return !passes(filter, letter); });
    if (!page.records.empty() || page.next.empty()) break;
  }
  return page;
}

Record find_letter(const Env& env, const std::string& id) {
  const bool well_formed =
      !id.empty() && id.size() <= 64 && id.find_first_not_of("0123456789abcdef") == std::string::npos;
  auto record = well_formed ? get_one(env.store, Table::dead_letters, id) : std::nullopt;
  if (!record) throw NotFound(fmt::format("no dead letter has the id \"{}\"", printable(id)));
  return std::move(*record);
}

Document describe_letter(Record record) {
  Document letter{{"id", record.id}, {"time", format_time(integer_at(record.body, "at"))}};
  for (auto& member : record.body) {
    if (member.key() != "at" && member.key() != "type" && !member.key().ends_with("_header"))
      letter[member.key()] = std::move(member.value());
  }
  return letter;
}

Outcome resubmit(const Env& env, Message source, bool as_update) {
  Document document = parse_body(source.body, env.settings.limits);
  if (as_update) source = local_source(kUpdatedKey, document, std::move(source.body));
  std::vector<Item> items;
  items.push_back(make_item(std::move(document), source, env.settings, env.clock.now()));
  return std::move(submit(env, items).front());
}

}  // namespace

Listing list_dead_letters(const Env& env, const LetterFilter& filter, const Paging& paging) {
  Page page = read_letters(env, filter,
                           {.table = Table::dead_letters,
                            .from = paging.since,
                            .newest_first = true,
                            .after = paging.after,
                            .limit = paging.limit});
  Listing listing{.next = std::move(page.next)};
  for (auto& record : page.records) {
    for (const std::string_view key : {"body", "body_base64"}) {
      if (string_at(record.body, key).size() > kListedBodyBytes) record.body.stable_erase(key);
    }
    listing.items.emplace_back(describe_letter(std::move(record)));
  }
  return listing;
}

Document count_dead_letters(const Env& env, const LetterFilter& filter) {
  const Millis now = env.clock.now();
  Query query{.table = Table::dead_letters, .newest_first = true, .limit = kPageRecords};
  std::int64_t count = 0;
  Counts reasons;
  Counts actors;
  for (int reads = 0; reads < kMostLetterPagesCounted && (reads == 0 || !query.after.empty()); ++reads) {
    Page page = env.store.list(query);
    for (const Record& letter : page.records) {
      if (!passes(filter, letter)) continue;
      ++count, ++reasons[text_at(letter.body, "reason")];
      if (letter.body.contains("actor")) ++actors[text_at(letter.body, "actor")];
    }
    query.after = std::move(page.next);
  }
  return {{"count", count},
          {"reasons", Document(reasons.begin(), reasons.end())},
          {"actors", Document(actors.begin(), actors.end())},
          {"more", !query.after.empty()},
          {"after", fmt::format("{}~", now)}};
}

Listing act_on_dead_letters(const Env& env, const LetterFilter& filter, const Paging& paging,
                            const std::function<Document(const std::string&)>& act) {
  // A cursor is when the first page was asked for, and the store's own.
  std::string_view cursors = paging.after;
  const Millis until = cursors.empty() ? env.clock.now() : numbers_in(take_until(cursors, '~'), 1).front();
  const Page page = read_letters(
      env, filter,
      {.table = Table::dead_letters, .until = until, .after = std::string(cursors), .limit = paging.limit});
  Listing results{.next = page.next.empty() ? "" : fmt::format("{}~{}", until, page.next)};
  for (const Record& letter : page.records) {
    try {
      results.items.emplace_back(act(letter.id));
    } catch (const Invalid& error) {
      results.items.emplace_back(
          Document{{"id", letter.id}, {"outcome", "kept"}, {"msg", as_utf8(error.what())}});
    } catch (const NotFound&) {
      continue;  // Somebody else has dealt with it.
    }
  }
  return results;
}

void for_each_dead_letter(const Env& env, const LetterFilter& filter,
                          const std::function<void(const std::string&)>& visit) {
  // All the ids are read first: a letter that fails again would be listed again.
  TemporarySet ids;
  for_each_page(env.store, {.table = Table::dead_letters, .limit = kPageRecords},
                [&](const std::vector<Record>& page) {
                  for (const Record& letter : page) {
                    if (passes(filter, letter)) ids.insert(letter.id);
                  }
                  return true;
                });
  ids.for_each(visit);
}

Document get_dead_letter(const Env& env, const std::string& id) {
  return describe_letter(find_letter(env, id));
}

Document drop_dead_letter(const Env& env, const std::string& id) {
  remove_one(env.store, Table::dead_letters, find_letter(env, id).id);
  return {{"id", id}, {"outcome", "dropped"}};
}

Document replay_dead_letter(const Env& env, const std::string& id, bool as_update) {
  const Record record = find_letter(env, id);
  DeadLetter letter = DeadLetter::from_json(record.body);
  if (letter.cut) throw Invalid("only the start of it was kept, so it can only be dropped");
  const bool is_work = letter.is_work();
  const bool is_announcement = is_own(letter.source);
  if (as_update && (is_work || is_announcement || letter.source.exchange == kEventsExchange))
    throw Invalid("only a document can be replayed as an update");

  Outcome outcome{.trace_id = letter.trace_id};
  if (!letter.step.empty()) {
    env.store.transaction([&] {
      if (!replay_step(env, letter.step))
        throw Invalid("the record of its step is gone, so it can only be dropped");
    });
  } else if (is_work || is_announcement) {
    try {
      env.bus.publish(std::span(&letter.source, 1));
    } catch (const Rejected& error) {
      throw Invalid(fmt::format("it is still a dead letter: {}", error.what()));
    }
  } else {
    outcome = resubmit(env, std::move(letter.source), as_update);
  }
  if (outcome.letter_id != id)
    remove_records(env.store, Table::dead_letters, {{.id = id, .rev = record.rev}});
  if (outcome.rejected()) {
    const std::string_view hint =
        outcome.fate == Fate::conflict ? "; replay it as an update to merge it" : "";
    throw Invalid(
        fmt::format("it is still the dead letter {}: {}{}", outcome.letter_id, outcome.message, hint));
  }
  Document result{{"id", id},
                  {"outcome", is_announcement ? "announced"
                              : is_work       ? "queued"
                                              : fate_name(outcome.fate)}};
  if (!outcome.trace_id.empty()) result["trace_id"] = outcome.trace_id;
  if (!letter.step.empty()) result["step"] = letter.step;
  return result;
}

}  // namespace starflow
