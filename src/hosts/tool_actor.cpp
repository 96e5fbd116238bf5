#include "hosts/tool_actor.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include "hosts/child_lines.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

class ToolActor final : public Actor {
 public:
  explicit ToolActor(ToolSpec spec)
      : spec_(std::move(spec)),
        command_(find_command({spec_.arguments.program()}, spec_.folder)),
        errors_(spec_.name) {}

  void receive(Context& step) override {
    command_.arguments = spec_.arguments.fill(step);
    errors_.forget_last_line();
    ChildLines lines(command_, errors_, spec_.limits.max_document_bytes);
    lines.child().close_input();
    while (const auto line = lines.next(step)) {
      try {
        emit_line(*line, step);
      } catch (const Invalid& error) {
        lines.fail(fmt::format("wrote a line that is no JSON object ({}; for text, set emit.field): {}",
                               error.what(), printable(*line)));
      }
    }
    lines.await_exit([&] { return step.stop_requested(); });
    lines.fail_if_stopped(step);
    const int status = lines.child().kill();
    if (!WIFEXITED(status) || !spec_.exit_codes.contains(WEXITSTATUS(status)))
      lines.fail(describe_wait_status(status));
  }

 private:
  void emit_line(std::string_view line, Context& step) const {
    Document output;
    if (spec_.field.empty()) {
      output = parse_object(line, spec_.limits.max_nesting);
    } else {
      constexpr std::string_view kSpace = " \t\r";
      line.remove_prefix(line.find_first_not_of(kSpace));
      output[spec_.field] = as_utf8(line.substr(0, line.find_last_not_of(kSpace) + 1));
    }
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
