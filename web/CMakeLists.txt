option(STARFLOW_CONSOLE "Build the web console into the program; needs npm" ON)

file(GLOB_RECURSE inputs CONFIGURE_DEPENDS src/* static/*)
set(stamp ${CMAKE_CURRENT_BINARY_DIR}/console.stamp)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/console_files.cpp)

# An attempt that leaves the console out writes no stamp, so the next build tries again.
add_custom_command(
  OUTPUT ${stamp}
  BYPRODUCTS ${embedded}
  COMMAND ${CMAKE_COMMAND} -DWANTED=${STARFLOW_CONSOLE} -DSTAMP=${stamp} -DEMBEDDED=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${inputs} build.js embed.cmake package.json package-lock.json tsconfig.json
  COMMENT "Bundling the web console"
  VERBATIM)
add_custom_target(console_bundle DEPENDS ${stamp})

add_library(starflow_console STATIC ${embedded})
target_include_directories(starflow_console PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(starflow_console PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(starflow_console console_bundle)
