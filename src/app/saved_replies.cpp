#include "app/saved_replies.hpp"

#include <fmt/core.h>

#include <charconv>

#include "app/sources.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "model/utf8.hpp"

namespace starflow {
namespace {

template <class Number>
Number leading_number(std::string_view text) {
  Number number = 0;
  text = trimmed(text, " ");
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace

WebReply read_saved_reply(const std::filesystem::path& path) {
  const std::string bytes = read_small_file(path);
  std::string_view rest = without_bom(bytes);
  if (rest.find('\0') != std::string_view::npos)
    throw UsageError(fmt::format("{} is not UTF-8 text; save it as UTF-8", path.string()));
  WebReply reply{.status = 200};
  // A proxy's answer and each redirect have a head of their own.
  while (rest.starts_with("HTTP/")) {
    std::string_view line = take_until(rest, '\n');
    take_until(line, ' ');
    reply = {.status = leading_number<int>(line)};
    while (!(line = trimmed(take_until(rest, '\n'), "\r")).empty()) {
      const std::string name = ascii_lower(take_until(line, ':'));
      if (name == "retry-after") reply.retry_after = std::chrono::seconds(leading_number<std::int64_t>(line));
      if (name == "link" && reply.next_link.empty()) reply.next_link = next_link_in(line);
    }
  }
  reply.body = as_utf8(rest);
  return reply;
}

std::unique_ptr<Actor> with_saved_replies(const LocalActor& actor, std::vector<WebReply> replies,
                                          std::function<void(const WebRequest&, bool)> asked) {
  if (!actor.web) throw UsageError(fmt::format("--reply is for recipes, and {} is none", actor.name));
  const std::shared_ptr service =
      actor.web->open(actor.options, actor.web->key == KeyNeed::none ? "" : "KEY");
  return from_function([service, replies = std::move(replies), asked = std::move(asked)](Context& step) {
    const auto inquiry = service->begin(step);
    auto reply = replies.begin();
    for (auto question = inquiry->next(); question; question = inquiry->next()) {
      asked(question->request, reply != replies.end());
      if (reply == replies.end()) break;
      inquiry->take(*reply++);
    }
    inquiry->finish();
  })({});
}

}  // namespace starflow
