#include "hosts/plugin_loader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <cstring>
#include <fstream>

#include "model/error.hpp"
#include "model/text.hpp"
#include "starflow/plugin.hpp"

namespace starflow {
namespace {

// The loader maps a cut file without complaint, and the process then dies of SIGBUS.
void check_whole_library(std::istream& file, std::uintmax_t size) {
  ElfW(Ehdr) header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (!file || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
    throw Invalid("it is not a shared library");
  if (header.e_shoff + std::uintmax_t{header.e_shnum} * header.e_shentsize > size)
    throw Invalid("the file is cut short");
}

std::string stamp_in(std::istream& file) {
  constexpr std::string_view kPrefix = STARFLOW_STAMP_PREFIX;
  for (std::string piece; std::getline(file, piece, '\0');) {
    if (const auto at = piece.find(kPrefix); at != std::string::npos)
      return piece.substr(at + kPrefix.size());
  }
  throw Invalid("it is not a Starflow plugin: it has no STARFLOW_PLUGIN");
}

void check_plugin_file(const std::filesystem::path& library) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(library, error);
  if (error) throw Invalid(error.message());
  std::ifstream file(library, std::ios::binary);
  if (!file) throw Invalid(std::generic_category().message(errno));
  check_whole_library(file, size);
  if (const std::string stamp = stamp_in(file); stamp != STARFLOW_STAMP) {
    throw Invalid(fmt::format(
        "it was built for ({}), and this Starflow needs ({}); rebuild it with this Starflow's headers",
        printable(stamp), STARFLOW_STAMP));
  }
}

void start_plugin(const std::filesystem::path& library, ActorDefinition& actor) {
  void* handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  void* hook = handle == nullptr ? nullptr : ::dlsym(handle, "starflow_plugin_start");
  if (hook == nullptr) throw Invalid(::dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps one a thread
  try {
    reinterpret_cast<decltype(&starflow_plugin_start)>(hook)(actor);
  } catch (const std::exception& error) {
    throw Invalid(fmt::format("its start hook failed: {}", error.what()));
  } catch (...) {
    throw Invalid("its start hook threw something that is not a std::exception");
  }
  if (!actor.create) throw Invalid("its start hook did not set `create`");
  if (actor.concurrency == 0 || !(actor.timeout.count() > 0))
    throw Invalid("its start hook must leave `concurrency` and `timeout` above 0");
}

}  // namespace

ActorDefinition load_plugin(const std::string& name, const std::filesystem::path& library) {
  // With no slash in its name, dlopen would search the system's folders.
  const std::filesystem::path path = std::filesystem::absolute(library);
  ActorDefinition actor{.name = name};
  try {
    check_plugin_file(path);
    start_plugin(path, actor);
  } catch (const Invalid& error) {
    throw UsageError(
        fmt::format("actor {}: cannot load the plugin {}: {}", name, path.string(), error.what()));
  }
  actor.name = name;
  return actor;
}

}  // namespace starflow
