# Run by the build. Bundles the console if it is WANTED, and writes EMBEDDED, the C++ source that holds its files.
cmake_minimum_required(VERSION 3.25)

set(web ${CMAKE_CURRENT_LIST_DIR})
cmake_path(REPLACE_FILENAME EMBEDDED dist OUTPUT_VARIABLE dist)

# Sets `obstacle` if the packages cannot be had.
function(install_packages)
  file(SHA256 ${web}/package-lock.json locked)
  set(mark ${web}/node_modules/.installed-${locked})
  if(EXISTS ${mark})
    return()
  endif()
  execute_process(COMMAND ${NPM} ci --no-audit --no-fund --prefer-offline --fetch-retries=1 --loglevel=error
                  WORKING_DIRECTORY ${web} RESULT_VARIABLE failed TIMEOUT 300)
  if(failed)
    set(obstacle "`npm ci` failed in ${web}" PARENT_SCOPE)
  else()
    file(TOUCH ${mark})
  endif()
endfunction()

file(REMOVE_RECURSE ${dist} ${STAMP})
if(WANTED)
  find_program(NPM npm)
  find_program(NODE node)
  if(NPM AND NODE)
    # The build trees of all presets share node_modules.
    file(LOCK ${web}/.install.lock)
    install_packages()
  else()
    set(obstacle "Node.js and npm are not both installed")
  endif()
  if(obstacle)
    message(WARNING "The web console is left out: ${obstacle}.")
  else()
    execute_process(COMMAND ${NODE} build.js ${dist} WORKING_DIRECTORY ${web} COMMAND_ERROR_IS_FATAL ANY)
  endif()
endif()

file(GLOB names RELATIVE ${dist} ${dist}/*)
foreach(name IN LISTS names)
  file(SIZE ${dist}/${name} size)
  # With the content's hash in the symbol, this source changes when a file does, as Ninja and ccache need.
  file(SHA1 ${dist}/${name} hash)
  string(MAKE_C_IDENTIFIER console_${name}_${hash} symbol)
  string(APPEND blobs "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${dist}/${name}\"\n.popsection)\");\n"
                      "extern \"C\" __attribute__((visibility(\"hidden\"))) const char ${symbol}[];\n")
  string(APPEND entries "  if (name == \"${name}\") return {${symbol}, ${size}};\n")
endforeach()
file(CONFIGURE OUTPUT ${EMBEDDED} @ONLY CONTENT [[
#include "http/console_files.hpp"

@blobs@
std::string_view starflow::http::console_file(std::string_view name __attribute__((unused))) {
@entries@  return {};
}
]])
if(NOT obstacle)
  file(TOUCH ${STAMP})
endif()
