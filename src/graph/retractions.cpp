#include "graph/retractions.hpp"

#include <fmt/core.h>

#include "graph/show.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

bool is_retraction(const Operation& asked) {
  return asked.kind == operation::kRetract && asked.list != operation::kDrafts;
}

// By dataset.
std::map<std::string, std::string> retracted_with(const Env& env, const Indicator& value,
                                                  const std::string& dataset) {
  std::map<std::string, std::string> found;
  const std::string link = link_to_value(value);
  for_each_found(env.store, Table::shelf, By::link, std::span(&link, 1),
                 [&](const std::vector<Record>& records) {
                   for (const Record& record : records) {
                     const Document& document = object_at(record.body, "document");
                     const std::string own(dataset_of(document));
                     if ((dataset.empty() || own == dataset) &&
                         (!found.contains(own) || id_of(document) == value.id_in(own)))
                       found[own] = id_of(document);
                   }
                 });
  return found;
}

}  // namespace

Document describe_retraction(const Operation& retraction) {
  FieldWriter out{{{"id", retraction.id},
                   {"time", format_time(retraction.asked)},
                   {"state", retraction.list == operation::kWorking ? "unfinished" : "done"}}};
  out("key", retraction.key_name);
  for (const auto& member : retraction.details) {
    if (member.key() != "planned" && member.key() != "cancels") out.body[member.key()] = member.value();
  }
  return std::move(out.body);
}

Document get_retraction(const Env& env, const std::string& id) {
  const auto found = is_name(id) ? load_operation(env, id) : std::nullopt;
  if (!found || !is_retraction(*found))
    throw NotFound(fmt::format("no retraction has the id \"{}\"", printable(id)));
  return describe_retraction(*found);
}

Listing list_retractions(const Env& env, const Paging& paging) {
  Listing listing;
  for (const std::string_view list : {operation::kWorking, operation::kRetractions}) {
    if (list == operation::kWorking && !paging.after.empty()) continue;
    Page page = env.store.list({.table = Table::operations,
                                .list = std::string(list),
                                .from = paging.since,
                                .newest_first = true,
                                .after = paging.after,
                                .limit = paging.limit});
    listing.next = std::move(page.next);
    for (Record& record : page.records) {
      if (const Operation asked = Operation::from_record(std::move(record)); is_retraction(asked))
        listing.items.emplace_back(describe_retraction(asked));
    }
  }
  return listing;
}

Document describe_retracted(const Env& env, const Shelved& shelved) {
  json::array retractions;
  const auto add = [&](const std::string& id) {
    if (const auto found = load_operation(env, id); found && is_retraction(*found))
      retractions.emplace_back(describe_retraction(*found));
  };
  std::ranges::for_each(shelved.bars, add);
  const bool is_named = !retractions.empty();
  if (!is_named && !shelved.went_with.empty()) add(shelved.went_with);
  return {{"named", is_named}, {"retractions", std::move(retractions)}};
}

std::vector<std::string> retracted_meant_by(const Env& env, const std::string& text,
                                            const std::string& dataset) {
  constexpr std::size_t kMostMeant = 10;
  if (could_be_id(text) && !retracted_among(env, {text}).empty()) return {text};
  const auto value = value_meant_by(text);
  if (!value) return {};
  auto ids = map_to(retracted_with(env, *value, dataset), [](const auto& each) { return each.second; });
  ids.resize(std::min(ids.size(), kMostMeant));
  std::erase_if(ids, [&](const std::string& id) { return retracted_among(env, {id}).empty(); });
  return ids;
}

std::string any_document_meant_by(const Env& env, const Graph& graph, const std::string& text,
                                  const std::string& dataset,
                                  const std::function<void(const std::string&)>& remark) {
  if (could_be_id(text) && locate(env, {text}).front().document() != nullptr) return text;
  try {
    return document_meant_by(graph, text, dataset, remark);
  } catch (const NotFound&) {
    const auto value = value_meant_by(text);
    const auto found = value ? retracted_with(env, *value, dataset) : std::map<std::string, std::string>();
    if (found.empty()) throw;
    if (found.size() == 1) return found.begin()->second;
    throw Invalid(fmt::format("{} is retracted in several datasets; name one with --dataset: {}",
                              printable(text),
                              join(map_to(found, [](const auto& each) { return printable(each.first); }))));
  }
}

void require_in_graph(const Env& env, const std::string& id) {
  if (!retracted_among(env, {id}).empty())
    throw NotFound(fmt::format("{} is retracted; `starflow why` gives the reason, and how to restore it",
                               printable(id)));
}

}  // namespace starflow
