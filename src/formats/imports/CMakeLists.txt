# The libraries alone: the compile flags in their pkg-config files would rule out the precompiled header.
pkg_check_modules(RE2 REQUIRED re2)
pkg_check_modules(GMIME REQUIRED gmime-3.0)
pkg_check_modules(XML REQUIRED libxml-2.0)
find_library(CSV_LIBRARY csv REQUIRED)
starflow_library(imports
  PUBLIC starflow_formats
  PRIVATE ${RE2_LINK_LIBRARIES} ${GMIME_LINK_LIBRARIES} ${XML_LINK_LIBRARIES} ${CSV_LIBRARY})
target_include_directories(starflow_imports SYSTEM PRIVATE
  ${RE2_INCLUDE_DIRS} ${GMIME_INCLUDE_DIRS} ${XML_INCLUDE_DIRS})
