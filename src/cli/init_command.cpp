#include <fmt/core.h>

#include <fstream>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "model/error.hpp"

namespace starflow::cli {
namespace {

void write_starter_files(const std::filesystem::path& folder) {
  for (const EmbeddedFile& file : starter_files()) {
    if (std::error_code error; exists(std::filesystem::symlink_status(folder / file.name, error))) {
      throw UsageError(fmt::format("{} is there already, so nothing was written; name another folder",
                                   (folder / file.name).string()));
    }
  }
  if (std::error_code error; !std::filesystem::create_directories(folder, error) && error)
    throw UsageError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  for (const EmbeddedFile& file : starter_files()) {
    if (!(std::ofstream(folder / file.name, std::ios::binary) << file.bytes << std::flush)) {
      throw UsageError(fmt::format("cannot write {}: {}", (folder / file.name).string(),
                                   std::generic_category().message(errno)));
    }
  }
}

int start_project(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.has("FOLDER") ? arguments.value("FOLDER") : ".";
  write_starter_files(folder);
  json::array names;
  for (const EmbeddedFile& file : starter_files()) names.emplace_back(file.name);
  print_result(arguments, {{"folder", folder.string()}, {"files", names}}, [&] {
    print(R"(Wrote starflow.toml, the settings; hashtags.py, a first actor; and its test:
the inputs in hashtags.input.jsonl, and what should come of them in hashtags.expected.json.

Next:
)");
    if (folder != ".") print_line("  cd " + shell_word(folder.string()));
    print(R"(  export STARFLOW_CONFIG="$PWD/starflow.toml"
  starflow doctor
  starflow test-actor hashtags hashtags.input.jsonl --expect hashtags.expected.json
  starflow run hashtags.input.jsonl
)");
  });
  return kComplete;
}

}  // namespace

Command init_command() {
  return {"init",
          "Write a commented config, and a first actor with its test",
          {{"FOLDER", "", "Where to write them (default: here). Nothing is overwritten"}},
          start_project};
}

}  // namespace starflow::cli
