# The libraries alone: the compile flags in their pkg-config files would rule out the precompiled header.
pkg_check_modules(CARES REQUIRED libcares)
find_package(CURL 7.87 REQUIRED)
starflow_library(actors
  PRIVATE starflow_model CURL::libcurl ${CARES_LINK_LIBRARIES})
target_include_directories(starflow_actors SYSTEM PRIVATE ${CARES_INCLUDE_DIRS})
