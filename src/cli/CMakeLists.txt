find_package(CLI11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(starflow ${sources})
target_link_libraries(starflow PRIVATE starflow_app starflow_http starflow_input starflow_worker CLI11::CLI11)
set_target_properties(starflow PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
starflow_use_pch(starflow)

# CLI11 is large and runs once, so it is compiled alone and not optimised.
set_source_files_properties(parser.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS STARFLOW_VERSION="${PROJECT_VERSION}")
