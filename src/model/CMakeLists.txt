find_package(OpenSSL REQUIRED)
pkg_check_modules(IDN2 REQUIRED IMPORTED_TARGET libidn2)
starflow_library(model PRIVATE OpenSSL::Crypto PkgConfig::IDN2)
