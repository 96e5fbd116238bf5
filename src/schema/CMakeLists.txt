# Libraries alone: RE2's -pthread compiler flag would void the precompiled header.
pkg_check_modules(RE2 REQUIRED re2)
starflow_library(schema PUBLIC starflow_model PRIVATE ${RE2_LINK_LIBRARIES})
target_include_directories(starflow_schema SYSTEM PRIVATE ${RE2_INCLUDE_DIRS})
