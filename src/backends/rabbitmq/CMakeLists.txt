find_package(OpenSSL REQUIRED)
pkg_check_modules(RABBITMQ REQUIRED IMPORTED_TARGET GLOBAL librabbitmq)
starflow_library(rabbitmq PUBLIC starflow_ports PRIVATE OpenSSL::SSL PkgConfig::RABBITMQ)
