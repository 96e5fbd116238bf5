#include "hosts/tool_actor.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include "hosts/child_lines.hpp"
#include "model/actor_keys.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/plain_text.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

template <class Visit>
void for_each_string(json::value& value, const Visit& visit) {
  if (auto* text = value.if_string()) visit(*text);
  if (auto* list = value.if_array()) {
    for (auto& each : *list) for_each_string(each, visit);
  }
  if (auto* object = value.if_object()) {
    for (auto& member : *object) for_each_string(member.value(), visit);
  }
}

class ToolActor final : public Actor {
 public:
  explicit ToolActor(ToolSpec spec)
      : spec_(std::move(spec)),
        command_(find_command({spec_.arguments.program()}, spec_.folder)),
        errors_(spec_.name) {
    command_.key_variable = key_variable(spec_.name);
  }

  void receive(Context& step) override {
    command_.arguments = spec_.arguments.fill(step);
    const std::string input = input_for(step);
    errors_.forget_last_line();
    ChildLines lines(command_, errors_, spec_.limits.max_document_bytes);
    if (!input.empty()) lines.child().send(input);
    lines.child().close_input();
    while (const auto line = lines.next(step)) {
      try {
        emit_line(*line, step);
      } catch (const Invalid& error) {
        if (!spec_.skips_bad_lines) {
          lines.fail(fmt::format(
              "wrote a line that is no JSON object ({}; for text, set emit.field, or set skip_bad_lines): {}",
              error.what(), printable(*line)));
        }
        step.event("bad-line", json::string(printable(without_terminal_codes(*line), 1000)));
      }
    }
    lines.await_exit([&] { return step.stop_requested(); });
    lines.fail_if_stopped(step);
    const int status = lines.child().kill();
    if (!WIFEXITED(status) || !spec_.exit_codes.contains(WEXITSTATUS(status)))
      lines.fail(describe_wait_status(status));
  }

 private:
  std::string input_for(const Context& step) const {
    try {
      std::string input = spec_.input.fill({step.document(), &step.input()});
      return input.empty() || input.ends_with('\n') ? input : input + '\n';
    } catch (const Invalid& error) {
      throw Failure::permanent(
          fmt::format("cannot fill stdin {}: {}", printable(spec_.input.as_written()), error.what()));
    }
  }

  void emit_line(std::string_view written, Context& step) const {
    const std::string plain = without_terminal_codes(written);
    // A carriage return starts a line anew, as after a bar of progress.
    for (std::string_view rest = plain; !rest.empty();) {
      const std::string_view line = trimmed(take_until(rest, '\r'), " \t");
      if (line.empty()) continue;
      spec_.dtype.empty() ? emit_found(line, step) : emit_document(line, step);
    }
  }

  // In JSON the strings are searched, since their escapes would spoil what stands next to them.
  void emit_found(std::string_view line, Context& step) const {
    std::string text;
    try {
      json::value value =
          line.starts_with('{') ? parse_json(line, spec_.limits.max_nesting) : json::string(line);
      for_each_string(value, [&](const json::string& each) { text.append(each).append(1, '\n'); });
    } catch (const Invalid&) {
      text = line;
    }
    step.found(text, spec_.predicate);
  }

  void emit_document(std::string_view line, Context& step) const {
    json::value value = spec_.field.empty() ? parse_object(line, spec_.limits.max_nesting)
                                            : Document{{spec_.field, as_utf8(line)}};
    for_each_string(value, [](json::string& each) {
      std::string plain = without_terminal_codes(each);
      std::erase(plain, '\r');
      each = plain;
    });
    Document output = std::move(value.get_object());
    output["dtype"] = spec_.dtype;
    const EmitOptions options{key_of(output, line), spec_.predicate};
    step.emit(std::move(output), options);
  }

  std::string key_of(const Document& output, std::string_view line) const {
    try {
      return spec_.key.fill({&output});
    } catch (const Invalid& error) {
      throw Failure::permanent(fmt::format("cannot fill the key {}: {}, in the line: {}",
                                           printable(spec_.key.as_written()), error.what(), printable(line)));
    }
  }

  ToolSpec spec_;
  Command command_;
  ErrorLog errors_;
};

}  // namespace

std::unique_ptr<Actor> make_tool_actor(ToolSpec spec) {
  const std::string name = spec.name;
  try {
    return std::make_unique<ToolActor>(std::move(spec));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("actor {}: {}", name, error.what()));
  }
}

}  // namespace starflow
