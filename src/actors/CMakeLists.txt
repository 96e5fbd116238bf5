# The libraries alone: the compile flags in their pkg-config files would rule out the precompiled header.
pkg_check_modules(CARES REQUIRED libcares)
pkg_check_modules(MAXMIND REQUIRED libmaxminddb)
pkg_check_modules(RE2 REQUIRED re2)
find_package(OpenSSL REQUIRED)
starflow_library(actors
  PRIVATE starflow_hosts starflow_formats OpenSSL::Crypto ${CARES_LINK_LIBRARIES} ${MAXMIND_LINK_LIBRARIES}
          ${RE2_LINK_LIBRARIES})
target_include_directories(starflow_actors SYSTEM PRIVATE ${CARES_INCLUDE_DIRS} ${MAXMIND_INCLUDE_DIRS} ${RE2_INCLUDE_DIRS})
