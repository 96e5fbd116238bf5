add_library(starflow_common INTERFACE)
target_include_directories(starflow_common INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(starflow_common INTERFACE Boost::json fmt::fmt Threads::Threads)

if(STARFLOW_PCH)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/pch.cpp CONTENT "")
  add_library(starflow_pch OBJECT ${PROJECT_BINARY_DIR}/pch.cpp)
  target_link_libraries(starflow_pch PRIVATE starflow_common)
  target_precompile_headers(starflow_pch PRIVATE
    <algorithm> <chrono> <condition_variable> <deque> <filesystem> <functional> <map> <mutex> <optional> <set>
    <span> <thread> <unordered_map> <unordered_set> <vector> <boost/json/value.hpp> <fmt/core.h>)
endif()

function(starflow_use_pch target)
  if(STARFLOW_PCH)
    target_precompile_headers(${target} REUSE_FROM starflow_pch)
  endif()
endfunction()

# The library starflow_<name>, of every source in the calling folder.
function(starflow_library name)
  cmake_parse_arguments(PARSE_ARGV 1 LINK "" "" "PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(starflow_${name} STATIC ${sources})
  target_link_libraries(starflow_${name} PUBLIC starflow_common ${LINK_PUBLIC} PRIVATE ${LINK_PRIVATE})
  starflow_use_pch(starflow_${name})
endfunction()

# Puts files into a target. `getter`, which `header` declares, then gives them as EmbeddedFiles.
function(starflow_embed target header getter)
  set(entries "")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    file(SIZE ${file} size)
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
    string(APPEND entries "{\"${name}\", {\"${bytes}\", ${size}}},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  string(MAKE_C_IDENTIFIER ${getter} source)
  file(CONFIGURE OUTPUT ${source}.cpp @ONLY
    CONTENT "#include \"${header}\"\nstarflow::EmbeddedFiles ${getter}() {\nreturn {\n${entries}};\n}\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${source}.cpp)
endfunction()

# The GoogleTest program test_<name>, of every source in the calling folder.
function(starflow_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(test_${name} PRIVATE STARFLOW_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising test code costs more time than it saves.
  target_compile_options(test_${name} PRIVATE -O0)
  target_link_libraries(test_${name} PRIVATE starflow_common GTest::gmock GTest::gtest_main ${ARGN})
  starflow_use_pch(test_${name})
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()
