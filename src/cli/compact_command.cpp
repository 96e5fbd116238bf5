#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "model/json.hpp"
#include "service/changes.hpp"

namespace starflow::cli {
namespace {

int compact_store(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const Document sizes = compact(app.env(), app.graph().index);
  print_result(arguments, sizes, [&] {
    print_line(fmt::format("The store took {} bytes, and now takes {}.",
                           grouped(integer_at(sizes, "bytes_before")),
                           grouped(integer_at(sizes, "bytes_after"))));
  });
  return kComplete;
}

}  // namespace

Command compact_command() {
  return {"compact", "Give back the space of what was deleted or has expired", {}, compact_store};
}

}  // namespace starflow::cli
