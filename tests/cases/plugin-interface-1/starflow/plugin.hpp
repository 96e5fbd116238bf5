// Makes a shared library a plugin, which `plugin = "x.so"` under [actors.NAME] loads:
//
//   STARFLOW_PLUGIN(actor) {
//     actor.on = {"new.domain"};
//     actor.create = starflow::from_function(look_up);
//   }
#pragma once

#include <boost/version.hpp>

#include "starflow/actor.hpp"

// Grows with each change to a layout or a virtual function in these headers.
#define STARFLOW_PLUGIN_ABI 1

#define STARFLOW_QUOTE_TOKEN(token) #token
#define STARFLOW_QUOTE(macro) STARFLOW_QUOTE_TOKEN(macro)

#if defined(_LIBCPP_ABI_VERSION)
#define STARFLOW_CXX_LIBRARY "libc++ ABI " STARFLOW_QUOTE(_LIBCPP_ABI_VERSION)
#elif defined(_GLIBCXX_DEBUG)
#define STARFLOW_CXX_LIBRARY \
  "libstdc++ with _GLIBCXX_DEBUG, CXX11_ABI " STARFLOW_QUOTE(_GLIBCXX_USE_CXX11_ABI)
#else
#define STARFLOW_CXX_LIBRARY "libstdc++ CXX11_ABI " STARFLOW_QUOTE(_GLIBCXX_USE_CXX11_ABI)
#endif

// Starflow looks for this text in the file, so that it runs no code of a library that does not match.
#define STARFLOW_STAMP_PREFIX "starflow plugin built for: "
#define STARFLOW_STAMP \
  "ABI " STARFLOW_QUOTE(STARFLOW_PLUGIN_ABI) ", Boost " BOOST_LIB_VERSION ", " STARFLOW_CXX_LIBRARY

/// The start hook. Called once for each actor that names the plugin, when the config is read, with only
/// `actor.name` set. It must set `actor.create`. What it throws stops Starflow from starting.
extern "C" [[gnu::visibility("default")]] void starflow_plugin_start(starflow::ActorDefinition& actor);

/// Opens the definition of the start hook, naming its parameter. Once in a library, outside any namespace.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name being declared
#define STARFLOW_PLUGIN(actor)                                                   \
  extern "C" [[gnu::visibility("default")]] const char starflow_plugin_stamp[] = \
      STARFLOW_STAMP_PREFIX STARFLOW_STAMP;                                      \
  extern "C" void starflow_plugin_start(starflow::ActorDefinition& actor)
// NOLINTEND(bugprone-macro-parentheses)
