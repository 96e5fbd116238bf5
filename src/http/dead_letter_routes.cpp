#include "http/routes.hpp"
#include "service/dead_letters.hpp"

namespace starflow::http {
namespace {

LetterFilter letter_filter_of(const Call& call) {
  return {call.parameter("reason"), call.parameter("actor")};
}

bool asks_for_update(const Call& call) {
  const std::string as = call.parameter("as");
  if (!as.empty() && as != "update") throw BadRequest("as can only be \"update\"");
  return as == "update";
}

HttpResponse act_on_page(const Services& services, const Call& call,
                         const std::function<Document(const std::string&)>& act) {
  return list_response("results", act_on_dead_letters(services.env, letter_filter_of(call),
                                                      call.paging(services.env.clock.now()), act));
}

Listing get_letters(const Services& services, const Call& call, const Paging& paging) {
  return list_dead_letters(services.env, letter_filter_of(call), paging);
}

HttpResponse get_letter_counts(const Services& services, Call& call) {
  return json_response(count_dead_letters(services.env, letter_filter_of(call)));
}

HttpResponse get_letter(const Services& services, Call& call) {
  return json_response(get_dead_letter(services.env, call.name));
}

HttpResponse post_replay(const Services& services, Call& call) {
  return json_response(replay_dead_letter(services.env, call.name, asks_for_update(call)));
}

HttpResponse delete_letter(const Services& services, Call& call) {
  drop_dead_letter(services.env, call.name);
  return done_response(call.name);
}

HttpResponse post_replay_all(const Services& services, Call& call) {
  const bool as_update = asks_for_update(call);
  return act_on_page(services, call,
                     [&](const std::string& id) { return replay_dead_letter(services.env, id, as_update); });
}

HttpResponse post_drop_all(const Services& services, Call& call) {
  return act_on_page(services, call,
                     [&](const std::string& id) { return drop_dead_letter(services.env, id); });
}

}  // namespace

void add_dead_letter_routes(std::vector<Route>& routes) {
  routes.insert(routes.end(),
                {
                    list_route("/dead-letters", "List dead letters, newest first",
                               {"reason", "actor", "since"}, "dead_letters:DeadLetter", get_letters),
                    {"GET",
                     "/dead-letters/count",
                     "Count dead letters, by reason and by actor",
                     {"reason", "actor"},
                     "",
                     "LetterCounts",
                     get_letter_counts},
                    {"POST",
                     "/dead-letters/replay",
                     "Replay one page of the dead letters that match, oldest first",
                     {"reason", "actor", "as", "limit", "after"},
                     "",
                     "results:Replayed",
                     post_replay_all},
                    {"POST",
                     "/dead-letters/drop",
                     "Drop one page of the dead letters that match, oldest first",
                     {"reason", "actor", "limit", "after"},
                     "",
                     "results:Replayed",
                     post_drop_all},
                    {"GET",
                     "/dead-letters/{id}",
                     "Read a dead letter, with its whole original",
                     {},
                     "",
                     "DeadLetter",
                     get_letter},
                    {"POST",
                     "/dead-letters/{id}/replay",
                     "Process a dead letter again; with as=update, as a patch",
                     {"as"},
                     "",
                     "Replayed",
                     post_replay},
                    {"DELETE", "/dead-letters/{id}", "Drop a dead letter", {}, "", "Ok", delete_letter},
                });
}

}  // namespace starflow::http
