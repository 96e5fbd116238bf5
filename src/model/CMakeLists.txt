find_package(OpenSSL REQUIRED)
find_package(utf8cpp CONFIG REQUIRED)
pkg_check_modules(IDN2 REQUIRED IMPORTED_TARGET libidn2)
# The libraries alone: the compile flags in their pkg-config files would rule out the precompiled header.
pkg_check_modules(RE2 REQUIRED re2)
pkg_check_modules(PSL REQUIRED libpsl)
starflow_library(model PRIVATE utf8cpp OpenSSL::Crypto PkgConfig::IDN2 ${RE2_LINK_LIBRARIES} ${PSL_LINK_LIBRARIES})
target_include_directories(starflow_model SYSTEM PRIVATE ${RE2_INCLUDE_DIRS} ${PSL_INCLUDE_DIRS})
