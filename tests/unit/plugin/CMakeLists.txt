add_subdirectory(${PROJECT_SOURCE_DIR}/examples/plugin example)

add_library(probe_plugin MODULE probe/probe.cpp)
target_link_libraries(probe_plugin PRIVATE starflow::plugin)
set_target_properties(probe_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden)

starflow_test(plugin starflow_app)
add_dependencies(test_plugin probe_plugin)
set_source_files_properties(loader_test.cpp PROPERTIES
  COMPILE_DEFINITIONS PROBE_PLUGIN="$<TARGET_FILE:probe_plugin>")
