find_package(SQLite3 REQUIRED)

add_executable(bench_sqlite bare_sqlite.cpp)
target_link_libraries(bench_sqlite PRIVATE SQLite::SQLite3)

add_executable(bench_schema schema.cpp)
target_link_libraries(bench_schema PRIVATE starflow_schema)

add_library(bench_grow MODULE grow.cpp)
target_link_libraries(bench_grow PRIVATE starflow_common)

foreach(target bench_sqlite bench_schema bench_grow)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  list(APPEND bench_targets ${target})
endforeach()
add_custom_target(bench DEPENDS starflow ${bench_targets})
