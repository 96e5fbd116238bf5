# The library alone: the compile flags in its pkg-config file would rule out the precompiled header.
pkg_check_modules(RE2 REQUIRED re2)
starflow_library(actors PRIVATE starflow_model ${RE2_LINK_LIBRARIES})
target_include_directories(starflow_actors SYSTEM PRIVATE ${RE2_INCLUDE_DIRS})
