cmake_minimum_required(VERSION 3.25)
project(starflow VERSION 0.1.0 DESCRIPTION "Recursive document enrichment" LANGUAGES CXX)

option(STARFLOW_TESTS "Build the tests" OFF)
option(STARFLOW_WERROR "Treat warnings as errors" OFF)
option(STARFLOW_PCH "Precompile the common headers, for quick edit-and-test rounds" OFF)
set(STARFLOW_SANITIZE "" CACHE STRING "Value for -fsanitize=")

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

# One library a folder, so that the linker holds the direction of the dependencies.
add_subdirectory(src/model)
add_subdirectory(src/ports)
add_subdirectory(src/schema)
add_subdirectory(src/input)
add_subdirectory(src/process)
add_subdirectory(src/actors)
add_subdirectory(src/backends/sqlite)
add_subdirectory(src/backends/rabbitmq)
add_subdirectory(src/backends/couchdb)
add_subdirectory(src/pipeline)
add_subdirectory(src/runtime)
add_subdirectory(src/service)
add_subdirectory(src/http)
add_subdirectory(src/app)
add_subdirectory(src/cli)

include(cmake/Install.cmake)

if(STARFLOW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
