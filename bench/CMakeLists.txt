find_package(SQLite3 REQUIRED)
find_library(CAF_CORE caf_core REQUIRED)

add_executable(bench_sqlite bare_sqlite.cpp)
target_link_libraries(bench_sqlite PRIVATE SQLite::SQLite3)

add_executable(bench_tell tell.cpp)
target_link_libraries(bench_tell PRIVATE starflow_hosts starflow_traces)

# CAF 0.17 predates C++20.
add_executable(bench_tell_caf tell_caf.cpp)
set_target_properties(bench_tell_caf PROPERTIES CXX_STANDARD 17)
target_link_libraries(bench_tell_caf PRIVATE ${CAF_CORE} Threads::Threads)

add_executable(bench_schema schema.cpp)
target_link_libraries(bench_schema PRIVATE starflow_schema)

add_library(bench_grow MODULE grow.cpp)
target_link_libraries(bench_grow PRIVATE starflow_common)

foreach(target bench_sqlite bench_tell bench_tell_caf bench_schema bench_grow)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  list(APPEND bench_targets ${target})
endforeach()
add_custom_target(bench DEPENDS starflow ${bench_targets})
