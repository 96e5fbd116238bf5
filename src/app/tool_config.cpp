#include "app/tool_config.hpp"

#include <fmt/core.h>

#include "hosts/tool_actor.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"

namespace starflow {
namespace {

std::set<int> tool_exit_codes(const Section& entry) {
  std::set<int> codes;
  for (const std::int64_t code : entry.wholes("exit_codes", {0}, 0, 255))
    codes.insert(static_cast<int>(code));
  return codes;
}

ToolSpec tool_spec(const Section& entry, const ProcessSpec& place) {
  const Section emit = entry.section("emit", {"dtype", "field", "key", "predicate", "extract"});
  ToolSpec spec{.name = place.name,
                .arguments = ToolArguments(entry.texts("tool")),
                .folder = place.folder,
                .limits = place.limits,
                .exit_codes = tool_exit_codes(entry),
                .input = FieldTemplate(entry.text("stdin")),
                .skips_bad_lines = entry.flag("skip_bad_lines", false),
                .dtype = emit.text("dtype"),
                .field = emit.text("field"),
                .key = FieldTemplate(emit.text("key")),
                .predicate = emit.text("predicate")};
  const bool extracts = emit.flag("extract", false);
  for (const std::string_view key : {"dtype", "field", "key"}) {
    if (extracts && emit.has(key)) emit.refuse(key, "left out, as each extracted indicator has its own");
  }
  if (!extracts && !is_name(spec.dtype))
    emit.refuse("dtype", "the type of the tool's outputs, such as \"domain\", unless emit.extract is true");
  if (emit.has("field") && (spec.field.empty() || spec.field == "dtype"))
    emit.refuse("field", "the name of a field for the line's text, other than dtype");
  // A constant key would make all the outputs one document.
  if (emit.has("key") && !spec.key.has_fields())
    emit.refuse("key", "made of the output's fields, such as \"{record}\"");
  if (entry.has("options")) entry.refuse("options", "left out, as a tool has only its arguments");
  return spec;
}

}  // namespace

ActorDefinition tool_actor(const Section& entry, const ProcessSpec& place) {
  try {
    return {.name = place.name, .create = [spec = tool_spec(entry, place)](const Document& /*options*/) {
              return make_tool_actor(spec);
            }};
  } catch (const Invalid& error) {
    throw UsageError(fmt::format("actor {}: the tool is not valid: {}", place.name, error.what()));
  }
}

}  // namespace starflow
