find_package(OpenSSL REQUIRED)
pkg_check_modules(IDN2 REQUIRED IMPORTED_TARGET libidn2)
find_package(utf8cpp CONFIG REQUIRED)
starflow_library(model PRIVATE utf8cpp OpenSSL::Crypto PkgConfig::IDN2)
