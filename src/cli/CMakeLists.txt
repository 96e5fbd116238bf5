find_package(CLI11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /parser.cpp$)
add_executable(starflow ${sources})
target_link_libraries(starflow PRIVATE starflow_app starflow_http starflow_formats starflow_worker)
set_target_properties(starflow PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
starflow_use_pch(starflow)
file(GLOB starter_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/packaging/starter/*.*)
starflow_embed(starflow cli/commands.hpp starflow::cli::starter_files ${starter_files})

# CLI11 is large and runs once, so it is hardly optimised. At -O0 the linker might take its copies of the
# standard library's templates for the whole program.
add_library(starflow_parser STATIC parser.cpp)
target_compile_options(starflow_parser PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(starflow_parser PRIVATE STARFLOW_VERSION="${PROJECT_VERSION}")
target_link_libraries(starflow_parser PRIVATE starflow_common CLI11::CLI11)
target_link_libraries(starflow PRIVATE starflow_parser)

# Documents are built on one thread and freed on another, which glibc's allocator does slowly.
find_library(JEMALLOC jemalloc)
if(JEMALLOC AND NOT STARFLOW_SANITIZE)
  target_link_libraries(starflow PRIVATE ${JEMALLOC})
endif()
